const mostEntries = 10_000

/** Remembers a pure function's answers. Each plan asks much the same as the last. */
export function memoized<Key extends string | number, Value extends {}>(
  compute: (key: Key) => Value,
): (key: Key) => Value {
  const answers = new Map<Key, Value>()
  return (key) => {
    let answer = answers.get(key)
    if (answer === undefined) {
      if (answers.size >= mostEntries) answers.clear()
      answer = compute(key)
      answers.set(key, answer)
    }
    return answer
  }
}
