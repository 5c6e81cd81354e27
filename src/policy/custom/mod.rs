//! The rules that users write: Plimsoll's Rules, and Kubernetes' admission policies.

mod admission;
mod admission_binding;
mod admission_object;
mod constraints;
mod index;
mod input_schemas;
mod lookups;
mod mutation;
mod programs;
mod referenced_fields;
mod rego;
mod rule;
mod typing;

pub use admission::{ADMISSION_FAMILIES, AdmissionPolicies, AdmissionPolicy, Expressions};
pub use admission_binding::Binding;
pub use admission_object::AdmissionObject;
pub use constraints::{AdmissionAttributes, CONNECTIONS, Constraints, Operation, ResourceRule};
pub use index::RuleIndex;
pub use lookups::{Lookup, Projection};
pub use mutation::{Mutation, PatchType};
pub use programs::{Programs, Validation};
pub use referenced_fields::CONTAINERS;
pub use rego::Rego;
pub use rule::{CUSTOM_FAMILY, CustomRule, RuleSpec};
pub use typing::type_mistakes;
