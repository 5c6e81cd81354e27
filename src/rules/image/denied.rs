use super::case::{BuiltIn, Case};
use super::examples;
use crate::model::findings::{Action, Example, Reporter, Rule, RuleType};
use crate::model::views::Image;
use crate::rules::activation::{Activation, ResourceMatch};

pub(super) static RULE: BuiltIn = BuiltIn {
    rule: Rule {
        id: "image/denied",
        built_in: Action::Enforce,
        rule_type: RuleType::VALIDATING,
        summary: "An image matches one of the Policy's images.denied.",
        why: "images.denied overrides images.allowed, so you can use it to block part of an \
            allowed registry.",
        example: Example::new(
            examples::POD,
            "image: registry.example.com/sandbox/app:1",
            "image: registry.example.com/shop/app:1",
        )
        .policy("images: {denied: [\"registry.example.com/sandbox/*\"]}"),
    },
    activation: Some(
        Activation::fail_closed(ResourceMatch::Pods)
            .enabled_if(|spec| !spec.images.denied.items().is_empty()),
    ),
    check,
};

fn check(case: &Case, report: &mut Reporter) {
    let setting = &case.spec.images.denied;
    for used in case.images() {
        // A denied digest must not start, even if the author wrote only a tag.
        let pin = case.pin_of(&used);
        let pinned = pin.map(|digest| format!("{}@{digest}", used.written));
        let pinned = pinned.as_deref().map(Image::parse);
        let naming = |image: &Image| setting.items().iter().find(|it| it.names(image));
        let (pattern, fault) = match (naming(&used.image), pinned.as_ref().and_then(naming)) {
            (Some(pattern), _) => (pattern, "which is denied here"),
            (None, Some(pattern)) => (pattern, "whose digest is denied here"),
            (None, None) => continue,
        };
        let fix = format!("use an image outside {pattern}");
        case.add(report, &used, fault, fix).under(setting.origin());
    }
}
