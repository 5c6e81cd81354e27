//! What the `harden` rules read.

use crate::model::findings::Report;
use crate::model::views::{Authorship, Pod};
use crate::policy::Scope;
use crate::rules::check;

pub type Check = check::Check<fn(&Case, &mut Report)>;

/// A Linux pod, in a namespace that asks for hardening.
pub struct Case<'a> {
    pub pod: Pod<'a>,
    pub scope: &'a Scope<'a>,
    pub author: &'a Authorship<'a>,
}
