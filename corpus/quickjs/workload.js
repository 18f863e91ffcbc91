// Tokenizes the C in `text`, ranks its names by which follow which, and returns a report.
const TOKEN = /\/\*[^]*?\*\/|\/\/.*|"(?:[^"\\]|\\.)*"|([A-Za-z_]\w*)|\d\w*|\S/g;

function* names(source) {
  for (const [, name] of source.matchAll(TOKEN)) if (name) yield name;
}

class Graph {
  #nodes = new Map();

  node(name) {
    if (!this.#nodes.has(name)) this.#nodes.set(name, { name, id: this.#nodes.size, next: [] });
    return this.#nodes.get(name);
  }

  link(from, to) {
    this.node(from).next.push(this.node(to).id);
  }

  toJSON() {
    return [...this.#nodes.values()];
  }
}

// PageRank, in whole numbers so that rounding cannot differ.
function rank(nodes, rounds) {
  let scores = new Int32Array(nodes.length).fill(100000);
  for (let round = 0; round < rounds; round++) {
    const after = new Int32Array(nodes.length).fill(15000);
    for (const { id, next } of nodes) {
      const share = Math.floor((scores[id] * 85) / (100 * next.length));
      for (let edge = 0; edge < next.length; edge++) after[next[edge]] += share;
    }
    scores = after;
  }
  return nodes.map(({ name, id }) => ({ name, score: scores[id] }));
}

function arctanOfInverse(x, one) {
  let sum = 0n;
  for (let power = one / x, n = 1n; power !== 0n; power /= -x * x, n += 2n) sum += power / n;
  return sum;
}

const graph = new Graph();
let previous = "";
for (const name of names(text)) {
  graph.link(previous, name);
  previous = name;
}

let json = JSON.stringify(graph);
for (let indent = 0; indent < 4; indent++) json = JSON.stringify(JSON.parse(json), null, indent);
const ranked = rank(JSON.parse(json), 100).sort((a, b) => b.score - a.score || (a.name < b.name ? -1 : 1));

const one = 10n ** 3000n;
const pi = String(16n * arctanOfInverse(5n, one) - 4n * arctanOfInverse(239n, one));

[
  `${ranked.length} names take ${json.length} bytes as JSON`,
  ...ranked.slice(0, 8).map(({ name, score }) => `${name.padEnd(12)}${score}`),
  `pi begins ${pi.slice(0, 20)} and goes on ${pi.slice(2900, 2920)}`,
].join("\n");
