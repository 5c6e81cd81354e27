//! Turns an object's JSON into the subjects that expressions read, one for each API version that
//! their `matchConstraints` list.

use std::collections::BTreeMap;

use crate::engine::pipeline::Pipeline;
use crate::engine::subject::{Attribution, Subject};
use crate::expression::FieldMask;
use crate::model::findings::RuleRef;
use crate::model::json::{FieldError, Path};
use crate::model::kind::Kind;
use crate::model::views::{Call, Origin};
use crate::policy::custom::AdmissionAttributes;
use crate::rules::check::{Check, Form};
use crate::rules::custom::conversion::{self, Version};
use crate::rules::custom::{Case, CelObject};

/// An object's JSON and the request that writes it, as expressions see them.
#[derive(Clone)]
pub(super) struct Write<'a> {
    pub kind: &'a Kind,
    pub attributes: AdmissionAttributes<'a>,
    pub json: &'a str,
    /// The object before the write. A violation that this object also has is not denied.
    pub old_json: Option<&'a str>,
    /// Whether expressions get `old_json` as `oldObject`. They do not for a simulated creation.
    pub shows_old: bool,
    /// The path of this object within the request's object: the root, or a template.
    pub place: Path,
    pub call: Option<&'a Call<'a>>,
}

impl<'a> Write<'a> {
    /// A write of an object that has no old form, and whose violations keep their paths.
    pub fn new(kind: &'a Kind, attributes: AdmissionAttributes<'a>, json: &'a str) -> Self {
        Self {
            kind,
            attributes,
            json,
            old_json: None,
            shows_old: false,
            place: Path::default(),
            call: None,
        }
    }

    /// Runs each check on the object, converted to the API version that the check lists. Returns
    /// the Rules and admission policies that the object violates.
    pub fn check(
        &self,
        pipeline: &mut Pipeline,
        attribution: &Attribution,
        checks: &[Check],
    ) -> Result<Vec<RuleRef>, FieldError> {
        let facts = pipeline.run.snapshot.facts;
        let mut by_version: BTreeMap<Version, Vec<Check>> = BTreeMap::new();
        for check in checks {
            let version = check.constraints().and_then(|it| {
                conversion::version_for(it, self.kind, &self.attributes, self.call.is_some(), facts)
            });
            if let Some(version) = version {
                by_version.entry(version).or_default().push(*check);
            }
        }
        let mut broken = Vec::new();
        for (version, checks) in by_version {
            let Version::Converted(version) = version else {
                broken.extend(self.check_as_it_is(pipeline, attribution, &checks)?);
                continue;
            };
            let convert = |json| conversion::convert(json, self.kind, version);
            let old_json = self.old_json.map(convert).transpose()?;
            let mut converted = Write {
                json: &convert(self.json)?,
                old_json: old_json.as_deref(),
                ..self.clone()
            };
            converted.attributes.convert_to(version);
            broken.extend(converted.check_as_it_is(pipeline, attribution, &checks)?);
        }
        Ok(broken)
    }

    fn check_as_it_is(
        &self,
        pipeline: &mut Pipeline,
        attribution: &Attribution,
        checks: &[Check],
    ) -> Result<Vec<RuleRef>, FieldError> {
        let (run, context) = (pipeline.run, attribution.context);
        // The object is decoded once for all checks, and only as far as some Rule can observe it.
        let referenced = &run.snapshot.config.custom_rules.referenced_fields;
        let of_rules = referenced.of_object(self.kind);
        let are_rules = checks.iter().all(|it| it.custom_rule().is_some());
        let (object_mask, request_mask) = match are_rules && run.snapshot.traced.is_empty() {
            true => (&*of_rules, &referenced.request),
            false => (FieldMask::whole(), FieldMask::whole()),
        };
        let decode = |json| CelObject::new(self.kind, json, object_mask);
        let (object, old) = (decode(self.json)?, self.old_json.map(decode).transpose()?);
        let rules = checks.iter().filter_map(Check::custom_rule);
        let case = Case {
            attributes: self.attributes.clone(),
            kind: self.kind,
            object: &object,
            old: old.as_ref().filter(|_| self.shows_old),
            place: self.place.clone(),
            user: run.request.user,
            call: self.call,
            namespace: context.namespace,
            namespace_labels: context.namespace_labels,
            stored_namespace: run.snapshot.namespace(context.namespace),
            request_mask,
            is_compared: old.is_some(),
            is_for_report: run.request.origin != Origin::Admission,
            made: Default::default(),
            rego_rules: &Vec::from_iter(rules.filter(|it| it.rego().is_some())),
            rego_results: Default::default(),
        };
        let old_case = old.as_ref().map(|old| case.keeping(old));
        let subject = Subject {
            new: Form::Cel(&case),
            old: old_case.as_ref().map(Form::Cel),
            attribution,
        };
        pipeline.check(&subject, checks)
    }
}

/// Removes the checks whose Rules are already reported, so that one cause gives one finding.
pub(super) fn remove_broken(checks: &mut Vec<Check>, broken: &[RuleRef]) {
    checks.retain(|check| (check.custom_rule()).is_none_or(|it| !broken.contains(&it.rule)));
}
