//! Containers' requests and limits.

mod case;
mod defaults;
mod max;
mod required;

use crate::model::facts::LimitRange;
use crate::model::json::FieldError;
use crate::model::views::Pod;
use crate::rules::family::{Context, Family, Found, Hook, Reach};
use crate::rules::need::Need;
use crate::rules::optional;
use case::{Case, Check};

static CHECKS: &[&Check] = &[&required::RULE, &max::RULE, &defaults::RULE];

pub static FAMILY: Family = Family {
    rules: || optional::rules_of(CHECKS),
    optional: || optional::terms_of(CHECKS),
    reach: Reach::AllButExcluded,
    needs: &[Need::of::<LimitRange>().on_demand()],
    fill: &[Hook::Pods(run)],
    judge: &[Hook::Pods(run)],
};

fn run(pod: Pod, context: &Context, found: &mut Found) -> Result<(), FieldError> {
    let case = Case::of(pod, context)?;
    optional::run(CHECKS, &case, context, found);
    Ok(())
}
