//! Generates expressions in CEL. In a form, `$NAME` stands for any expression of that type.

use serde_json::{Value, json};

use super::dice::Dice;

/// What the expressions read.
pub fn subject(name: &str) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "ControllerRevision",
        "metadata": {"name": name},
        "revision": 1,
        "data": {
            "count": 3,
            "ratio": 0.25,
            "on": true,
            "nothing": null,
            "image": "example.com/team/app:1.2",
            "ports": [443, 80, 8080],
            "words": ["b", "a", "ß", "a"],
            "labels": {"app": "web", "example.com/tier": "front"},
        },
    })
}

struct Type {
    name: &'static str,
    leaves: &'static [&'static str],
    forms: &'static [&'static str],
}

#[rustfmt::skip]
const TYPES: &[Type] = &[
    Type {
        name: "bool",
        leaves: &[
            "true", "false", "bool(object.data.on)", "has(object.data.absent)",
            "has(object.data.nothing)", "has(object.data.nothing.deeper)", "oldObject == null",
            "object.data.count == 3.0", "object.data.ratio < 1", "bool(object.data.absent)",
        ],
        forms: &[
            "!$bool", "$bool && $bool", "$bool || $bool", "$bool ? $bool : $bool", "$int < $int",
            "$int == $int", "$double >= $double", "$int <= $double", "$text < $text",
            "$text != $text", "$ints == $ints", "$map == $map", "$int in $ints", "$text in $map",
            "$text.contains($text)", "$text.startsWith($text)", "$text.endsWith($text)",
            "$text.matches($regex)", "$ints.all(x, x > $int)", "$ints.exists(x, 6 / x == $int)",
            "$texts.exists_one(x, x == $text)", "$ints.all(i, x, i < x)",
            "$map.exists(k, v, k < v)", "$ints.isSorted()", "$texts.isSorted()",
            "sets.contains($ints, $ints)", "sets.intersects($texts, $texts)",
            "sets.equivalent($texts, $texts)", "$map[?$text].hasValue()", "isQuantity($amount)",
            "$quantity.isInteger()", "$quantity.isGreaterThan($quantity)",
            // The API server cannot take a sum on the right.
            "$quantity == quantity($amount)",
            "isURL($address)", "isIP($ip)", "isCIDR($cidr)",
            "ip(string($ip)).isLoopback()", "ip(string($ip)).isGlobalUnicast()",
            "cidr(string($cidr)).containsIP($ip)", "cidr(string($cidr)).containsCIDR($cidr)",
            "isSemver($version)", "isSemver($version, true)", "$duration < $duration",
            "semver($version).isLessThan(semver($version))", "$time > $time",
            "format.dns1123Label().validate($text).hasValue()",
            "format.qualifiedName().validate($text).hasValue()", "type(dyn($int)) == int",
            "optional.ofNonZeroValue($text).hasValue()",
        ],
    },
    Type {
        name: "int",
        leaves: &["0", "1", "2", "3", "-1", "7", "9223372036854775807", "int(object.data.count)"],
        forms: &[
            "$int + $int", "$int - $int", "$int * $int", "$int / $int", "$int % $int", "-$int",
            "size($text)", "size($ints)", "$map.size()", "size(bytes($text))",
            // The API server converts a constant at once, and refuses the policy if that fails.
            "int($double + 0.0)", "int($text + '')", "int(uint($int + 0))",
            "$ints[$int]", "$ints[?$int].orValue($int)",
            "$ints.sum()", "$ints.min()", "$ints.max()", "$ints.indexOf($int)",
            "$texts.lastIndexOf($text)", "$text.indexOf($text)", "$text.indexOf($text, $int)",
            "$text.lastIndexOf($text)", "$quantity.asInteger()", "sign($quantity)",
            "$quantity.compareTo($quantity)", "semver($version, true).minor()",
            "ip(string($ip)).family()", "cidr(string($cidr)).prefixLength()", "int($time)",
            "$duration.getSeconds()", "$duration.getMinutes()", "$time.getDayOfWeek()",
            "$time.getHours('America/New_York')", "$time.getDayOfYear('+05:30')",
            "optional.of($int).optMap(x, x + 1).value()",
        ],
    },
    Type {
        name: "double",
        leaves: &["0.0", "1.5", "-2.0", "1e21", "1e-7", "double(object.data.ratio)"],
        forms: &[
            "$double + $double", "$double * $double", "$double / $double", "double($int)",
            "double($text + '')", "$quantity.asApproximateFloat()",
        ],
    },
    Type {
        name: "text",
        leaves: &[
            "''", "'a'", "'app'", "' a b '", "'12'", "'Éßa'", "'a,b,,c'", "'-1.5'", "'\\u0041'",
            "string(object.data.image)", "request.operation", "request.kind.group",
        ],
        forms: &[
            "$text + $text", "string($int)", "string($double)", "string($bool)", "string($time)",
            "string($duration)", "$text.charAt($int)", "$text.substring($int)",
            "$text.substring($int, $int)", "$text.lowerAscii()", "$text.upperAscii()",
            "$text.trim()", "$text.replace($text, $text)", "$text.replace($text, $text, $int)",
            "$text.find($regex)", "$texts.join()", "$texts.join($text)", "$texts[$int]",
            "$map[$text]", "$map[?$text].or($map.?app).orValue($text)", "strings.quote($text)",
            "'%s/%d/%.2f'.format([$text, $int, $double])", "'%s'.format([$map])",
            "'%s %x'.format([dyn($ints), $int])",
            "url($address).getHost()", "url($address).getEscapedPath()",
            "url($address).getPort()", "string(cidr(string($cidr)).masked())",
            "string(ip(string($ip)))", "$bool ? $text : $text",
        ],
    },
    Type {
        name: "ints",
        leaves: &["[1, 2, 3]", "[3, 0]", "[7]", "object.data.ports.map(x, int(x))"],
        forms: &[
            "[$int, $int]", "$ints + $ints", "$ints.filter(x, x > $int)", "$ints.map(x, x * $int)",
            "$ints.map(x, x > 1, x - $int)", "$texts.map(x, size(x))", "[?$ints[?$int], 1]",
            "$ints.transformList(i, x, i + x)",
        ],
    },
    Type {
        name: "texts",
        leaves: &["['a', 'b']", "['']", "object.data.words.map(x, string(x))"],
        forms: &[
            "[$text, $text]", "$texts + $texts", "$text.split($text)", "$text.split($text, $int)",
            "$text.findAll($regex)", "$text.findAll($regex, $int)", "$ints.map(x, string(x))",
        ],
    },
    Type {
        name: "map",
        leaves: &["{'a': 'b'}", "object.data.labels.transformMap(k, v, string(v))"],
        forms: &["{'app': $text, 'a': $text}", "$map.transformMap(k, v, k != $text, v + k)"],
    },
    Type {
        name: "quantity",
        leaves: &["quantity('1Gi')", "quantity('250m')", "quantity('-3')"],
        forms: &[
            "quantity($amount)", "$quantity.add($quantity)", "$quantity.sub($quantity)",
            "$quantity.add(2)",
        ],
    },
    Type {
        name: "duration",
        leaves: &["duration('90s')", "duration('1h30m')", "duration('-1.5ms')"],
        forms: &["$duration + $duration", "$duration - $duration", "$time - $time"],
    },
    Type {
        name: "time",
        leaves: &["timestamp('2024-02-29T23:30:00Z')", "timestamp('1999-12-31T08:00:00.5+02:00')"],
        forms: &["$time + $duration", "$time - $duration"],
    },
    Type {
        name: "regex",
        leaves: &[
            "'^a'", "'[a-z]+'", "'\\\\w*'", "'\\\\d+$'", "'(?i)APP|,'", "'\\\\Q.\\\\E'", "'a{'",
            "'\\\\bb'", "''", "'\\\\pL'", "'[[:upper:]]'",
        ],
        forms: &[],
    },
    Type {
        name: "amount",
        leaves: &["'1'", "'1000m'", "'1.5Gi'", "'1024Mi'", "'2e3'", "'.5'", "' 1'", "'1GB'", "''"],
        forms: &[],
    },
    Type {
        name: "address",
        leaves: &[
            "'https://Example.com:443/a/../b c?x=1'", "'/path'", "'http://[::1]:80'",
            "'example.com'", "'ftp://user@example.com/%7E'", "'http://a b/'",
        ],
        forms: &[],
    },
    Type {
        name: "ip",
        leaves: &[
            "'10.1.2.3'", "'127.0.0.1'", "'2001:DB8::1'", "'::1'", "'01.2.3.4'", "'::ffff:1.2.3.4'",
        ],
        forms: &[],
    },
    Type {
        name: "cidr",
        leaves: &["'10.0.0.0/8'", "'10.1.2.3/24'", "'0.0.0.0/0'", "'2001:db8::/32'", "'1.2.3.4'"],
        forms: &[],
    },
    Type {
        name: "version",
        leaves: &["'1.2.3'", "'1.10.0-rc.1'", "'1.10.0+build'", "'v1.2'", "'01.2.3'"],
        forms: &[],
    },
];

/// One of this type, which the API server's type checker accepts.
pub fn typed(name: &str, depth: usize, dice: &mut Dice) -> String {
    generate(name, depth, dice, false)
}

/// One in which some parts have the wrong type.
pub fn careless(name: &str, depth: usize, dice: &mut Dice) -> String {
    generate(name, depth, dice, true)
}

fn generate(name: &str, depth: usize, dice: &mut Dice, is_careless: bool) -> String {
    let chosen = match is_careless && dice.one_in(8) {
        true => &TYPES[dice.roll(0..=TYPES.len() - 1)],
        false => TYPES.iter().find(|it| it.name == name).unwrap(),
    };
    if depth == 0 || chosen.forms.is_empty() {
        return dice.pick(chosen.leaves).to_owned();
    }
    let mut pieces = dice.pick(chosen.forms).split('$');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(char::is_alphabetic);
        let name = &piece[..piece.len() - rest.len()];
        let part = generate(name, dice.roll(0..=depth - 1), dice, is_careless);
        text += &format!("({part}){rest}");
    }
    text
}
