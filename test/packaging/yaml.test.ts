// What we read of odd YAML, against what kubectl reads.
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { manifestsIn } from '../../simulator/manifests/documents.ts'
import { fromConda } from '../lab/tools.ts'

const kubectl = join(await fromConda(['kubernetes-client=1.34']), 'bin', 'kubectl')

const head = 'apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\n'
const json = (spec: string) => `{"apiVersion":"example.com/v1","kind":"Sample","metadata":{"name":"a"},"spec":${spec}}`

/** Each follows `spec:`. */
const values = {
  'single quotes that go on in column 0': "\n  a: 'one\ntwo'\n  b: 1",
  'double quotes that go on in column 0': '\n  a:\n    - "one\n\ntwo\\\nthree"',
  'brackets that go on in column 0': '\n  a: [1,\n2,\n]\n  b: {c: 1,\nd: 2\n}',
  'plain text over several lines': '\n  a: one\n    two\n\n    three',
  booleans: ' [y, Y, yes, Yes, YES, yEs, n, No, on, OFF, True, tRue]',
  nulls: ' {a: ~, b: null, c: NULL, d: nULL, e: }',
  'whole numbers': ' [010, 0o10, 08, 0x1F, -0x1f, 0X1F, 0b11, 1_000, +1, 1_, _1, 00, 0x, 0x_]',
  fractions: ' [1e3, 1.5E+2, .5, -.5, 1., 1_0.5, 1.2.3, 1e, ., 1e999, 09.5]',
  'dates and times': ' [2001-12-14, 2001-12-14T21:59:43Z, 12:30, 190:20:30]',
  'keys that are not text': ' {1: a, yes: b, 1.5: c, 010: d, off: e}',
  'standard tags': ' [!!str 1, !!int "2", !!float 3, !!bool "yes", !!null "", !!str yes, !!map {}, !!seq []]',
  'binary data': ' !!binary aGk=',
  'other tags': ' [!x 1, !x {a: 1}, !x [1], ! 1, !<tag:example.com,2000:x> b]',
  'a timestamp with its tag': ' !!timestamp 2001-12-14',
  'a set': ' !!set {a, b}',
  aliases: '\n  a: &x {b: 1}\n  c: *x\n  d: &x 2\n  e: *x',
  'an alias as a key': '\n  a: &k b\n  *k : 1',
  'a merge before the keys': '\n  a: &x {b: 1, c: 1}\n  d: {<<: *x, b: 2}',
  'a merge after the keys': '\n  a: &x {b: 1, c: 1}\n  d: {b: 2, <<: *x}',
  'a merge of several': ' {<<: [{a: 1}, {a: 2, b: 2}]}',
  'a quoted merge key': ' {"<<": {a: 1}}',
  'repeated keys': '\n  a: {b: 1}\n  a: {c: 2}',
  'block text': '\n  a: |+\n    x\n\n  b: >-\n    x\n    y\n\n     z\n  c: |2\n      x\n  d: |\n  e: | # c\n    # x',
  'block text that starts with an empty line': '\n  a: |\n\n    x\n    \ty',
  escapes: String.raw` "\x41\u00e9\U0001F600\e\0\ \_\N\t"`,
  'tabs as spaces': '\n  a:\t1\t# c\n  b: [1,\t2]\n  c: x\ty',
  'a comment right after a quote or bracket': '\n  a: "x"# c\n  b: [1]# c\n  c: x#y',
  'colons in brackets': ' [a:1, http://h:1/p, {"a":1}, a: 1]',
  'indicators inside plain text': '\n  a: -x\n  b: :x\n  c: ?x\n  d: a, [b] {c}\n  e: a - b ! & * | > % @\n  f: =',
  'explicit keys': '\n  ? a\n  : 1\n  ? b',
  'lists at the indent of their key': '\n  a:\n  - - 1\n    - 2\n  -\n  -   b: 1\n      c: 2',
  'a key with spaces before its colon': '\n  a   : 1\n  "b c" : 2',
  'a key named like a prototype': ' {__proto__: {a: 1}, constructor: 1}',
  'wide characters': ' [é, 😀, "a\u00a0b", a\u00a0]',
  'a comment in brackets in column 0': '\n  a: [1,\n# c\n    2]',
  'a template that was left in quotes': ' "{{ .Values.a }}"',
  'an anchor without a value': '\n  a: &x\n  b: *x',
}

const forms = {
  ...Object.fromEntries(Object.entries(values).map(([name, text]) => [name, `${head}spec:${text}\n`])),
  'markers with comments, and empty documents': `--- # c\n---\n${head}spec: 1\n...\n---\n# c\n---\n${head}spec: 2\n---`,
  'an indented document': `${head}spec: 1\n`.replace(/^(?=.)/gm, '  '),
  'block text with CRLF': `${head}spec: |\n  a\n  b\n`.replaceAll('\n', '\r\n'),
  'block text without a last line break': `${head}spec: |\n  a`,
  'a byte order mark': `\ufeff${head}spec: 1`,
  "JSON's own escapes": json(String.raw`"\/\ud83d\ude00"`),
  'JSON objects on several lines': `${json('1')}\n${json('2')}`,
  'JSON objects on one line': `${json('"}{"')}${json('2')} ${json('3')}`,
  'YAML that starts like JSON': '{apiVersion: example.com/v1, kind: Sample, metadata: {name: a}, spec: yes}',
}

test('an escaped apostrophe, which only kubectl takes, is refused with its line', () => {
  const text = String.raw`${head}spec: "it\'s"`
  expect(() => manifestsIn([{ file: 'in.yaml', text }])).toThrow(/^in.yaml:4: .*unknown escape sequence/)
})

test.for(Object.entries(forms))('we read %s as kubectl does', async ([, text]) => {
  const args = ['label', '--local', '-f', '-', 'a=b', '-o', 'json']
  const { stdout } = await execa(kubectl, args, { input: text, env: { KUBECONFIG: '/dev/null' } })
  const theirs = stdout.split(/^(?=\{)/m).map((each) => JSON.parse(each).spec)
  expect(manifestsIn([{ file: 'in.yaml', text }]).map(({ value }) => value.spec)).toEqual(theirs)
})
