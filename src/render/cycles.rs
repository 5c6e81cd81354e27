//! Finds the cycles in `dependsOn`, whose members Flux would never apply.

use std::collections::HashMap;
use std::hash::Hash;

/// One cycle for each group of nodes that depend on each other, as indexes into `nodes`. Each node
/// is a key with the keys that it depends on.
pub fn find<K: Eq + Hash>(nodes: &[(K, Vec<K>)]) -> Vec<Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        OnPath,
        Done,
    }
    let indexes = HashMap::<_, _>::from_iter(nodes.iter().enumerate().map(|(at, it)| (&it.0, at)));
    let mut states = vec![State::New; nodes.len()];
    let mut is_reported = vec![false; nodes.len()];
    let mut cycles = Vec::new();
    for start in 0..nodes.len() {
        if states[start] != State::New {
            continue;
        }
        let mut path = vec![(start, nodes[start].1.iter())];
        while let Some((node, dependencies)) = path.last_mut() {
            states[*node] = State::OnPath;
            let Some(key) = dependencies.next() else {
                states[*node] = State::Done;
                path.pop();
                continue;
            };
            match indexes.get(key).map(|&next| (next, states[next])) {
                Some((next, State::New)) => path.push((next, nodes[next].1.iter())),
                Some((next, State::OnPath)) if !is_reported[next] => {
                    let members = path.iter().map(|it| it.0).skip_while(|it| *it != next);
                    let cycle = Vec::from_iter(members);
                    cycle.iter().for_each(|&it| is_reported[it] = true);
                    cycles.push(cycle);
                }
                _ => {}
            }
        }
    }
    cycles
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_cycle_is_found_once_and_a_diamond_is_none() {
        let nodes = [
            ("top", vec!["left", "right", "absent"]),
            ("left", vec!["base"]),
            ("right", vec!["base"]),
            ("base", vec![]),
            ("user", vec!["a"]),
            ("a", vec!["b"]),
            ("b", vec!["a", "base"]),
            ("own", vec!["own"]),
        ];
        assert_eq!(super::find(&nodes), [vec![5, 6], vec![7]]);
    }
}
