// biome-ignore-all lint/suspicious/noTemplateCurlyInString: Terraform and CloudFormation interpolate the same way.
/** Expressions and their values. The values were checked against Terraform 1.11. */
export const EXPRESSIONS: [string, unknown][] = [
  ["1 + 2 * 3 - -4 % 3", 8],
  ["0.1 * 3", 0.3],
  ['"2" * 3 > 5 && !false || false', true],
  ['[1, "a"] == [1, "a"] ? "same" : "other"', "same"],
  ['"a\\t\\u00e9\\"$${x}%%{y}$5 100%"', 'a\té"${x}%{y}$5 100%'],
  ['"%{ if 1 < 2 }yes%{ else }no%{ endif } ${~ "!" }"', "yes!"],
  ["<<EOT\n%{ for k, v in {b = 1, a = 2} ~}\n  ${k}=${v} \\n\n%{ endfor ~}\nEOT\n", "  a=2 \\n\n  b=1 \\n\n"],
  ["<<-EOT\n    a\n\n      b ${1}\n    EOT\n", "a\n\n  b 1\n"],
  [
    "<<-EOT\n    a\n    %{ for n in [1, 2] ~}\n    b${n}\n    %{ endfor ~}\n    c\n  EOT\n",
    "a\n    b1\n    b2\n    c\n",
  ],
  ["<<-EOT\n    a\n    %{~ if true ~}\n    b\n    %{~ endif ~}\n  EOT\n", "    a\n    b\n"],
  ['[for i, s in ["a", "b", "c"] : "${i}${upper(s)}" if s != "b"]', ["0A", "2C"]],
  ['{ for s in ["ax", "b", "ay"] : substr(s, 0, 1) => s... }', { a: ["ax", "ay"], b: ["b"] }],
  ['[for k, v in toset(["b", "a", "b"]) : "${k}${v}"]', ["aa", "bb"]],
  ["[{ a = [1, 2] }, { a = [3, 4] }][*].a[0]", [1, 3]],
  ["[{ a = [1, 2] }, { a = [3, 4] }].*.a[0]", [1, 2]],
  ['{ ("a") = 1, "b c" : 2\n d = /* no */ 3 # no\n }', { a: 1, "b c": 2, d: 3 }],
  ['try({}.missing, [][0], "last")', "last"],
  ['[can(regex("^a", "b")), can(tonumber("1"))]', [false, true]],
  ["merge([{ a = 1 }, null, { a = 2, b = 3 }]...)", { a: 2, b: 3 }],
  ['[lookup({ a = 1 }, "b", 2), element([1, 2, 3], 4), length("héllo"), index([5, 6], 6)]', [2, 2, 5, 1]],
  ['flatten([concat([1], [2]), [[3]], compact(["", "x"]), distinct([4, 4])])', [1, 2, 3, "x", 4]],
  [
    'setproduct(["a", "b"], [1])',
    [
      ["a", 1],
      ["b", 1],
    ],
  ],
  [
    '[setunion(["b"], ["a"]), setsubtract(["a", "b"], ["a"]), setintersection(["a", "b"], ["b"])]',
    [["a", "b"], ["b"], ["b"]],
  ],
  [
    "[range(3), range(5, 1, -2), chunklist([1, 2, 3], 2), slice([1, 2, 3], 1, 2)]",
    [[0, 1, 2], [5, 3], [[1, 2], [3]], [2]],
  ],
  ["zipmap(keys({ b = 1, a = 2 }), reverse(values({ b = 1, a = 2 })))", { a: 1, b: 2 }],
  [
    '[coalesce("", null, "x"), coalescelist([], [1]), one([]), sum([1, 2]), contains(["a"], "a")]',
    ["x", [1], null, 3, true],
  ],
  [
    '[max(1, 3), min([2, 1]...), ceil(1.2), floor(-1.2), abs(-2), pow(2, 3), parseint("ff", 16)]',
    [3, 1, 2, -2, 2, 8, 255],
  ],
  ['format("%s-%03d %.2f %q %v%% %-3s|%[1]s", "a", 7, 0.126, "q", [1], "x")', 'a-007 0.13 "q" [1]% x  |a'],
  ['formatlist("%s.%s", ["m5", "c5"], "large")', ["m5.large", "c5.large"]],
  [
    '[replace("a.b.c", ".", "$&"), replace("m5.large", "/^(\\\\w+)\\\\..*/", "$${1}a"), replace("ab", "/x*/", "-")]',
    ["a$&b$&c", "m5a", "-a-b-"],
  ],
  [
    '[regex("(?P<n>\\\\d+)", "a12"), regexall("[a-z]", "a1b"), regex("(a)(b)", "ab")]',
    [{ n: "12" }, ["a", "b"], ["a", "b"]],
  ],
  [
    '[trim("-a-", "-"), trim("--", "-"), trimprefix("ab", "a"), trimsuffix("ab", "b"), chomp("a\\r\\n"), title("a b-c")]',
    ["a", "", "b", "a", "a", "A B-C"],
  ],
  [
    '[indent(2, "a\\nb"), join("-", split(",", "a,b")), substr("hello", -3, -1), sort(["b", "A"])]',
    ["a\n  b", "a-b", "llo", ["A", "b"]],
  ],
  [
    '[base64decode(base64encode("é")), urlencode("a b/~*"), md5("a")]',
    ["é", "a+b%2F~%2A", "0cc175b9c0f1b6a831c399e269772661"],
  ],
  ['jsonencode({ b = "<", a = [1, null] })', '{"a":[1,null],"b":"\\u003c"}'],
  ['[jsondecode("{\\"a\\": [true]}"), yamldecode("a: 1.50")]', [{ a: [true] }, { a: 1.5 }]],
  ['[tostring(0.0000001), tobool("true"), "${1.50}x"]', ["0.0000001", true, "1.5x"]],
];
