//! Finds the edits that turn one value into another.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use serde_json::Value;

use super::patch::{Edit, Operation};
use super::path::Path;
use crate::model::work;

/// The edits that turn `before` into `after`, with paths that start at `place`. Each path is valid
/// both in `before` and after the earlier edits, so any of the edits can be left out.
pub fn diff(before: &Value, after: &Value, place: &Path) -> Vec<Edit> {
    let mut edits = Vec::new();
    compare(before, after, &|| place.clone(), &mut edits);
    edits
}

/// Most values are equal, so a path is built only for those that are not.
fn compare(before: &Value, after: &Value, path: &dyn Fn() -> Path, edits: &mut Vec<Edit>) {
    work::count(1);
    match (before, after) {
        (Value::Object(old), Value::Object(new)) => {
            let mut kept = 0;
            for (key, value) in new {
                let path = || path().key(key.clone());
                match old.get(key) {
                    Some(earlier) => {
                        kept += 1;
                        compare(earlier, value, &path, edits);
                    }
                    None => edits.push(Edit::set(path(), value.clone())),
                }
            }
            if kept < old.len() {
                let removed = old.keys().filter(|key| !new.contains_key(*key));
                edits.extend(removed.map(|key| Edit::remove(path().key(key.clone()))));
            }
        }
        (Value::Array(old), Value::Array(new)) => compare_lists(old, new, path, edits),
        _ if before == after => {}
        _ => edits.push(Edit::set(path(), after.clone())),
    }
}

fn compare_lists(old: &[Value], new: &[Value], path: &dyn Fn() -> Path, edits: &mut Vec<Edit>) {
    // For each place where the number of items changes: the items to remove, and those to add.
    let mut gaps: Vec<(Range<usize>, &[Value])> = Vec::new();
    let (mut in_old, mut in_new) = (0, 0);
    for (old_index, new_index) in matching(old, new)
        .into_iter()
        .chain([(old.len(), new.len())])
    {
        // Between two matches, as many items as possible are changed in place.
        let paired = (old_index - in_old).min(new_index - in_new);
        let pairs = (0..paired).map(|offset| (in_old + offset, in_new + offset));
        for (index, other) in pairs.chain((old_index < old.len()).then_some((old_index, new_index)))
        {
            compare(&old[index], &new[other], &|| path().index(index), edits);
        }
        if old_index - in_old != new_index - in_new {
            gaps.push((in_old + paired..old_index, &new[in_new + paired..new_index]));
        }
        (in_old, in_new) = (old_index + 1, new_index + 1);
    }
    // Working from the end of the list keeps the earlier indexes valid.
    for (removed, added) in gaps.into_iter().rev() {
        if removed.start == old.len() {
            edits.extend(added.iter().map(|it| Edit::set(path().end(), it.clone())));
            continue;
        }
        edits.extend(added.iter().rev().map(|item| Edit {
            operation: Operation::Insert,
            ..Edit::set(path().index(removed.start), item.clone())
        }));
        edits.extend(removed.rev().map(|index| Edit::remove(path().index(index))));
    }
}

/// The indexes of the items that are in both lists, in ascending order.
fn matching(old: &[Value], new: &[Value]) -> Vec<(usize, usize)> {
    let is_same = |(old, new): &(&Value, &Value)| identity(old) == identity(new);
    let start = old.iter().zip(new).take_while(is_same).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(is_same).count();
    let (old_end, new_end) = (old.len() - end, new.len() - end);

    let mut matches = Vec::from_iter((0..start).map(|index| (index, index)));
    let mut places: HashMap<&Value, VecDeque<usize>> = HashMap::new();
    for (index, item) in old.iter().enumerate().take(old_end).skip(start) {
        places.entry(identity(item)).or_default().push_back(index);
    }
    let mut next = start;
    for (index, item) in new.iter().enumerate().take(new_end).skip(start) {
        let mut unused = places.get_mut(identity(item));
        let mut candidates = std::iter::from_fn(|| unused.as_mut()?.pop_front());
        if let Some(found) = candidates.find(|&it| it >= next) {
            matches.push((found, index));
            next = found + 1;
        }
    }
    matches.extend((0..end).map(|offset| (old_end + offset, new_end + offset)));
    matches
}

/// An item that has a name stays the same item when its other fields change.
fn identity(item: &Value) -> &Value {
    item.get("name").unwrap_or(item)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::model::json::patch::{apply, to_json_patch};

    fn patch(before: &Value, after: &Value) -> Value {
        json!(to_json_patch(diff(before, after, &Path::default())))
    }

    #[test]
    fn only_what_differs_is_in_the_patch() {
        let item = |name, image| json!({"name": name, "image": image});
        let before = json!({"list": [item("a", 1), item("b", 1), item("c", 1)], "gone": 1});
        let after = json!({"list": [item("z", 1), item("a", 2), item("c", 1), item("d", 1)]});
        let expected = json!([
            {"op": "add", "path": "/list/0/image", "value": 2},
            {"op": "add", "path": "/list/-", "value": item("d", 1)},
            {"op": "remove", "path": "/list/1"},
            {"op": "add", "path": "/list/0", "value": item("z", 1)},
            {"op": "remove", "path": "/gone"},
        ]);
        assert_eq!(patch(&before, &after), expected);
        let replaced = json!([{"op": "replace", "path": "/1", "value": 5}]);
        assert_eq!(patch(&json!([1, 2, 3]), &json!([1, 5, 3])), replaced);
    }

    fn any_value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![Just(Value::Null), (0..4).prop_map(Value::from)];
        leaf.prop_recursive(3, 40, 6, |inner| {
            let entries = prop::collection::vec(("name|a|b/~", inner.clone()), 0..3);
            prop_oneof![
                prop::collection::vec(inner, 0..7).prop_map(Value::from),
                entries.prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn the_edits_and_their_patch_give_the_second_value(one in any_value(), two in any_value()) {
            let edits = diff(&one, &two, &Path::default());
            let (mut edited, mut patched) = (one.clone(), one.clone());
            apply(&edits, &mut edited);
            json_patch::patch(&mut patched, &to_json_patch(edits))?;
            prop_assert_eq!(&edited, &two);
            prop_assert_eq!(&patched, &two);
            prop_assert_eq!(diff(&one, &one, &Path::default()), []);
        }
    }
}
