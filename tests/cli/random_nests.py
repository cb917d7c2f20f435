"""Seeded C programs of loop nests whose bounds depend on the counters around them. Most are independent, and some only
look it. The function `kernel` is called with several sizes, of which the smallest leave loops empty.
"""
import random

TYPES = ["int", "int", "long", "short", "unsigned", "unsigned long"]


def loop(pick, name, outer):
    """A loop whose counter stays between 0 and 63."""
    kind = pick.choice(TYPES)
    ends = ["0", "1", "3", "n", "n", "n + 2"]
    for other in outer * 2:
        ends += [other, f"{other} + 1"]
    if outer == ["i"]:
        ends += ["2 * i", "n + 2 - i"]
    low, high = (pick.choice(ends), pick.choice(ends)) if outer else (pick.choice("01"), pick.choice(["n", "n + 2"]))
    step = pick.choice([1, 1, 1, 2, 3])
    if pick.random() < 0.25 and "unsigned" not in kind:
        return f"for ({kind} {name} = {high}; {name} >{pick.choice(['', '='])} ({kind})({low}); {name} -= {step})"
    return f"for ({kind} {name} = {low}; {name} <{pick.choice(['', '', '='])} {high}; {name} += {step})"


def nest(pick):
    around = ["", "", "", "a[i][i] = 7;", "a[i][63] = b[i][0];", "a[i][62] += 1;", "x = b[i][1];", "x = a[i][2];"]
    inner = pick.choice([
        "a[i][j] = a[i][j] * 3 + b[j][i] + x;",
        "a[j][i] += a[i][j] + i + x;",
        "b[i][j] ^= j * 5 + i;",
        "*p++ += j + x;",
        f"{loop(pick, 'k', ['i', 'j'])} c[i][j][k] += k - i + 2 * j + x;",
        f"{loop(pick, 'k', ['i', 'j'])} c[i][j][k] += b[j][k];",
    ])
    guard = pick.choice(["", "", "", "", "if (i != 2)", "if (i > 1)"])
    return f"""  {loop(pick, 'i', [])} {{
    unsigned x = 1, *p = a[i] + 2;
    {pick.choice(around)}
    {guard} {loop(pick, 'j', ['i'])} {{ {inner} }}
    {pick.choice(around)}
  }}
"""


def program(seed, nests):
    pick = random.Random(seed)
    return f"""#include <stdio.h>
unsigned a[64][64], b[64][64], c[16][32][64];
void kernel(int n) {{
{"".join(nest(pick) for _ in range(nests))}}}
int main(void) {{
  for (int i = 0; i < 64 * 64; i++) a[i / 64][i % 64] = i, b[i / 64][i % 64] = i * i;
  for (int call = 0; call < 6; call++) {{
    kernel((int[]){{12, 0, 1, 7, 2, 11}}[call]);
    unsigned hash = 0;
    for (int i = 0; i < 64 * 64; i++) hash = hash * 31 + a[i / 64][i % 64] + 7 * b[i / 64][i % 64];
    for (int i = 0; i < 16 * 32 * 64; i++) hash = hash * 31 + c[i / 2048][i / 64 % 32][i % 64];
    printf("%u\\n", hash);
  }}
}}
"""
