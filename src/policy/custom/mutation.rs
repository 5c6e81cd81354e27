//! One item of the `mutations` of a Rule or a MutatingAdmissionPolicy.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::expression::{FieldMask, Program};
use crate::model::json::{FieldError, Path};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct MutationSpec {
    /// Which of the other two fields holds the expression.
    patch_type: PatchType,
    /// An expression that gives a partial Object, which is merged into the object.
    apply_configuration: Option<PatchSpec>,
    /// An expression that gives a list of JSONPatch operations.
    json_patch: Option<PatchSpec>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
struct PatchSpec {
    /// A CEL expression.
    expression: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub enum PatchType {
    ApplyConfiguration,
    #[serde(rename = "JSONPatch")]
    JsonPatch,
}

/// One compiled item of `mutations`.
#[derive(Debug)]
pub struct Mutation {
    pub patch_type: PatchType,
    pub program: Program,
    /// The fields of each input that `program` observes.
    pub observed: FieldMask,
}

impl MutationSpec {
    /// The type of the patch, and its expression. An error's path starts at the mutation.
    pub(super) fn into_parts(self) -> Result<(PatchType, String), FieldError> {
        let (own, other) = match self.patch_type {
            PatchType::ApplyConfiguration => (self.apply_configuration, self.json_patch),
            PatchType::JsonPatch => (self.json_patch, self.apply_configuration),
        };
        let (Some(own), None) = (own, other) else {
            let field = self.patch_type.field();
            let cause = format!("with this patchType, the mutation must have {field} and no other");
            return Err(FieldError::new("patchType", cause));
        };
        Ok((self.patch_type, own.expression))
    }
}

impl PatchType {
    /// The path of the expression within its mutation.
    pub fn place(self) -> Path {
        Path::from(self.field()).key("expression")
    }

    fn field(self) -> &'static str {
        match self {
            Self::ApplyConfiguration => "applyConfiguration",
            Self::JsonPatch => "jsonPatch",
        }
    }
}
