//! Every function that the reference lists gives the results that it gives in the real `opa`.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::opa::{Outcome, of_opa, of_plimsoll, subject};
use crate::support::dice::Dice;
use crate::support::repository;

/// The calls of each function.
const CALLS: usize = 120;

/// The arguments of each sort, in Rego.
#[rustfmt::skip]
const SORTS: &[(char, &[&str])] = &[
    ('s', &[r#""""#, r#""a""#, r#""ab""#, r#""a.b/a""#, r#"" aB\t""#, r#""aaa""#, r#""é😀ß""#,
        r#""ΑΣ""#, r#"".""#, r#""<a&\"b\">""#, r#""İǆ""#]),
    ('n', &["0", "1", "2", "3", "-1", "-7", "10", "1000", "0.5", "-2.5", "1.1", "0.1",
        "1073741824"]),
    ('i', &["0", "1", "2", "3", "-1", "8", "10", "16"]),
    ('a', &["[]", "[1, 2]", "[3, 1, 2.5]", r#"["b", "a"]"#, r#"["a", 1, null, [0], {"a": 1}]"#,
        "[true]", "[true, false]", r#"[{"a": {"b": 1}}, {"a": {"c": 2}}]"#]),
    ('e', &["set()", "{1, 2}", "{2, 3}", r#"{"a", "b"}"#, "{true}", "{{1, 2}, {2}}"]),
    ('o', &["{}", r#"{"a": 1}"#, r#"{"a": {"b": 1, "c": [1, 2]}, "b": null}"#,
        r#"{"a": "b", "b": "c"}"#, r#"{"a": {"b": 1}}"#, r#"{"a": {"c": [2]}}"#,
        r#"{"a": "-", "aa": "x"}"#]),
    ('k', &[r#""a""#, r#""b""#, "[]", r#"["a", "b"]"#, r#"["a", "c", 1]"#, r#"["a/b"]"#,
        r#"["/a/c/0", "b"]"#, r#"{"a"}"#]),
    ('r', &[r#""""#, r#""a""#, r#""^a+$""#, r#""(a)(b)?""#, r#""a*""#, r#""\\w+""#, r#""[""#,
        r#""(?i)b""#, r#""\\.|/""#, r#""\\bé""#, r#""a{""#, r#""\\s""#, r#""^.{3}$""#,
        r#""[[:alpha:]]""#]),
    ('w', &[r#""x""#, r#""$1""#, r#""${1}x$0""#, r#""$1x$$""#]),
    ('g', &[r#""*""#, r#""**""#, r#""a*""#, r#""*.b/*""#, r#""a.**""#, r#""a?""#, r#""[a-c]b""#,
        r#""[!a]*""#, r#""{a,ab}""#, r#""a\\.b/a""#, r#""*/a""#, r#""[ab][ab]""#]),
    ('d', &["[]", "null", r#"["/"]"#, r#"[".", "/"]"#, r#"["ab"]"#]),
    ('q', &[r#""1""#, r#""007""#, r#""+1""#, r#""-1.50""#, r#"".5""#, r#""1e3""#, r#"" 1""#,
        r#""100m""#, r#""1.5Gi""#, r#""1gb""#, r#""2K""#, r#""1E""#, r#""1M""#, r#""1KiB""#,
        r#""1b""#, r#""1n""#, r#""Mi""#, r#""inf""#, r#""0.25Ki""#]),
    ('v', &[r#""1.2.3""#, r#""1.10.0""#, r#""v1.2.3""#, r#""1.2""#, r#""1.2.3-rc.1""#,
        r#""1.2.3-rc.10""#, r#""1.2.3+b""#]),
    ('c', &[r#""10.0.0.0/8""#, r#""10.1.2.3/16""#, r#""10.1.2.3""#, r#""0.0.0.0/0""#, r#""::/0""#,
        r#""fd00::/8""#, r#""fd00::1""#, r#""010.0.0.0/8""#, r#""10.0.0.0/33""#,
        r#""::ffff:10.0.0.1""#]),
    ('b', &[r#""YQ==""#, r#""YQ""#, r#""YW\nJj""#, r#""Pz8-""#, r#""Pz8+""#, r#""YR==""#,
        r#""Y""#]),
    ('j', &[r#""{\"a\": [1, 2.5, null]}""#, r#""[1,]""#, r#""1 2""#, r#"" true ""#,
        r#""a: [yes, 1, x]""#, r#""- a\n- b: 0x10""#, r#""a: [""#, r#""a: 1\n---\nb: 2""#]),
    ('t', &["0", "1706702400123000000", "-1", r#"[1706702400000000000, "Asia/Tokyo"]"#,
        r#"[0, "Nowhere"]"#]),
    ('p', &[r#""2024-01-31T12:00:00Z""#, r#""2024-01-31T12:00:00.5+01:00""#, r#""2024-01-31""#,
        r#""2024-01-31 12:00:00Z""#, r#""2024-02-30T12:00:00Z""#, r#""1h30m""#, r#""-1.5s""#,
        r#""1d""#, r#""-1y1.5w3h""#]),
    ('f', &[r#""%v""#, r#""%s""#, r#""%d""#, r#""%v and %v""#, r#""none""#, r#""%5v|%-5v|""#,
        r#""%05d%%""#, r#""%.2f""#, r#""%+v %#v""#, r#""%t""#, r#""100%""#, r#""<%v> %s %d""#,
        r#""%z""#]),
    ('l', &["[]", r#"["a"]"#, "[1]", "[-2.5]", "[true, null]",
        r#"[{"b": ["x\n"], "a": set()}, {2, 1}]"#, r#"[1000000, "é"]"#, "[1234567.5, 0.00001]"]),
];

/// The functions, by the sorts of their arguments. `x` stands for any sort, and `y` for any but a
/// set, since OPA puts sets after objects and regorus before them. `u` is a string that is not
/// empty.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, &str)] = &[
    ("x", "count is_array is_boolean is_null is_number is_object is_set is_string json.marshal \
        type_name"),
    ("xx", "equal neq"),
    ("yy", "gt gte lt lte"),
    ("s", "base64.encode base64url.encode crypto.md5 crypto.sha1 crypto.sha256 hex.encode lower \
        strings.reverse trace trim_space upper"),
    ("ss", "contains endswith indexof indexof_n split startswith strings.count trim trim_left \
        trim_prefix trim_right trim_suffix"),
    ("sus", "replace"),
    ("sa", "concat strings.any_prefix_match strings.any_suffix_match"),
    ("sii", "substring"),
    ("os", "strings.replace_n"),
    ("n", "abs ceil floor round"),
    ("nn", "div minus mul plus rem"),
    ("ni", "format_int"),
    ("i", "bits.negate"),
    ("ii", "bits.and bits.lsh bits.or bits.rsh bits.xor numbers.range"),
    ("iii", "numbers.range_step"),
    ("a", "all any array.reverse cast_array cast_set max min object.union_n product sort sum"),
    ("aa", "array.concat"),
    ("aii", "array.slice"),
    ("e", "intersection union"),
    ("ee", "and or set_diff"),
    ("o", "object.keys walk"),
    ("oo", "object.subset object.union"),
    ("ok", "json.filter json.remove object.filter object.remove"),
    ("okx", "object.get"),
    ("r", "regex.is_valid"),
    ("rs", "re_match regex.match regex.split"),
    ("rsi", "regex.find_all_string_submatch_n regex.find_n"),
    ("srw", "regex.replace"),
    ("gds", "glob.match"),
    ("q", "to_number units.parse units.parse_bytes"),
    ("v", "semver.is_valid"),
    ("vv", "semver.compare"),
    ("c", "net.cidr_is_valid"),
    ("cc", "net.cidr_contains net.cidr_intersects net.cidr_overlap"),
    ("b", "base64.decode base64.is_valid base64url.decode"),
    ("j", "json.is_valid json.unmarshal yaml.is_valid yaml.unmarshal"),
    ("t", "time.clock time.date time.weekday"),
    ("tiii", "time.add_date"),
    ("p", "time.parse_duration_ns time.parse_rfc3339_ns"),
    ("fl", "sprintf"),
];

fn argument(sort: char, dice: &mut Dice) -> &'static str {
    let own = SORTS
        .iter()
        .find(|it| (it.0 == sort || (it.0, sort) == ('s', 'u')) && !dice.one_in(8));
    let general = dice.pick(&[
        SORTS[0].1,
        &["0", "2", "-1", "0.5"],
        SORTS[3].1,
        SORTS[5].1,
        &["null", "true", "set()", "{1, 2}"],
    ]);
    match dice.pick(own.map_or(general, |it| it.1)) {
        "set()" | "{1, 2}" if sort == 'y' => "false",
        r#""""# if sort == 'u' => r#""b""#,
        other => other,
    }
}

/// Each message has a call and its result. Base64 keeps them from being changed for display.
fn source(function: &str, sorts: &str, dice: &mut Dice) -> String {
    let call = |_| {
        format!(
            "[{}]",
            Vec::from_iter(sorts.chars().map(|it| argument(it, dice))).join(", ")
        )
    };
    let calls = Vec::from_iter(BTreeSet::from_iter((0..CALLS).map(call))).join(",\n");
    let arguments = Vec::from_iter((0..sorts.len()).map(|at| format!("call[{at}]"))).join(", ");
    // OPA cannot tell the type of what `object.get` gives, so it accepts any argument. `shown`
    // evens out how a number is spelt, its last digits, and bytes that are not UTF-8.
    format!(
        r#"package p
        calls := object.get({{"all": [{calls}]}}, "all", 0)
        shown(value) = sprintf("%.9f",
            [value + 0.0000000001]) {{ is_number(value); value != round(value) }}
        else = round(value) + 0 {{ is_number(value) }}
        else = json.unmarshal(json.marshal(value)) {{ is_string(value) }}
        else = value
        violation[{{"msg": base64.encode(text)}}] {{
            call := calls[_]
            results := [shown(result) | {function}({arguments}, result)]
            text := sprintf("{function}%v is %v", [call, results])
        }}"#
    )
}

fn lines(outcome: Outcome) -> BTreeSet<String> {
    let decode = |it: String| String::from_utf8(BASE64_STANDARD.decode(it).unwrap()).unwrap();
    outcome.map_or_else(
        |error| BTreeSet::from([error]),
        |it| it.into_iter().map(decode).collect(),
    )
}

#[test]
fn each_function_gives_the_results_that_it_gives_in_opa() {
    let (mut dice, object) = (Dice::new(), subject(json!({})));
    let all = FUNCTIONS
        .iter()
        .flat_map(|(sorts, names)| names.split(' ').map(move |it| (it, sorts)));
    let sources = Vec::from_iter(all.map(|(name, sorts)| source(name, sorts, &mut dice)));
    let outcomes = of_plimsoll(&Vec::from_iter(sources.iter().map(String::as_str)), &object);
    let mut differences = Vec::new();
    for (source, ours) in sources.iter().zip(outcomes) {
        let (theirs, ours) = (lines(of_opa(source, &object).expect(source)), lines(ours));
        assert!(
            theirs.iter().any(|it| !it.ends_with(" is []")),
            "{theirs:?}"
        );
        differences.extend(
            theirs
                .difference(&ours)
                .take(5)
                .map(|it| format!("OPA:      {it}")),
        );
        differences.extend(
            ours.difference(&theirs)
                .take(5)
                .map(|it| format!("Plimsoll: {it}")),
        );
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_reference_lists_exactly_the_functions_that_are_compared() {
    let reference = std::fs::read_to_string(repository("docs/reference/rego.md")).unwrap();
    let (_, section) = reference.split_once("\n## Functions").unwrap();
    let rows = section
        .split("\n## ")
        .next()
        .unwrap()
        .lines()
        .filter(|it| it.starts_with('|'));
    let listed = BTreeSet::from_iter(rows.flat_map(|it| it.split('`').skip(1).step_by(2)));
    let compared = FUNCTIONS.iter().flat_map(|(_, names)| names.split(' '));
    assert_eq!(listed, compared.chain(["print", "time.now_ns"]).collect());
}
