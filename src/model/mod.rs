//! The types that every other module shares.
//!
//! `views` holds the contents of a request, `facts` holds what is known about the rest of the
//! cluster, and `findings` holds what rules report. All three use `json` to read and change
//! objects.

pub mod apis;
pub mod controller_labels;
pub mod defaults;
pub mod digest;
pub mod facts;
pub mod findings;
pub mod go;
pub mod json;
pub mod kind;
pub mod kind_name;
pub mod labels;
pub mod patching;
pub mod quantity;
pub mod schema;
pub mod signing;
pub mod views;
pub mod words;
pub mod work;
