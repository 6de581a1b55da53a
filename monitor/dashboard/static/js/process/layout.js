// A layered drawing of a graph, after Sugiyama: rank the nodes, order each rank, then place.

export const NODE = { width: 184, height: 44 };
const GAP = { across: 20, down: 32 };
const SLACK = 0.01; // The weight of a place that has no ties.

/**
 * `edges` are {from, to, count} between the ids. Returns each id's place,
 * and each edge's route: the places it passes, from the top down, even if it runs `back` up.
 */
export function layOut(earliestFirst, edges, widthOf) {
  const onward = edges.filter((edge) => edge.from !== edge.to);
  const ids = downhill(earliestFirst, onward);
  const nodes = new Map(ids.map((id) => [id, place(widthOf(id))]));
  const routes = onward.map((edge) => routeOf(edge, ids, nodes));
  const ranks = rank([...nodes.values()], routes);
  for (const route of routes) route.places = thread(route, ranks);
  sweep(ranks, 9, (each, pass) => (pass % 2 ? each.below : each.above), (row) => row.sort((a, b) => a.wish - b.wish));
  sweep(ranks, 120, (each) => [...each.above, ...each.below]);
  const all = ranks.flat();
  const left = Math.min(...all.map(({ x, width }) => x - width / 2));
  for (const each of all) {
    each.x = Math.round(each.x - left);
    each.y = each.rank * (NODE.height + GAP.down) + NODE.height / 2;
  }
  for (const node of nodes.values()) for (const side of ["top", "bottom"]) dock(node, routes, side);
  const width = Math.max(...all.map((each) => each.x + each.width / 2));
  return { nodes, routes, width, height: ranks.length * (NODE.height + GAP.down) - GAP.down };
}

const place = (width, rank = 0) => ({ width, rank, x: 0, above: [], below: [] });

/** An order in which only loops lead back up, after Eades, Lin and Smyth. In a loop the earliest is first. */
function downhill(ids, edges) {
  const [head, tail, left] = [[], [], new Set(ids)];
  while (left.size) {
    const among = edges.filter(({ from, to }) => left.has(from) && left.has(to));
    const source = [...left].find((id) => !among.some(({ to }) => to === id));
    const sink = [...left].findLast((id) => !among.some(({ from }) => from === id));
    const next = source ?? sink ?? [...left][0];
    if (source === undefined && sink !== undefined) tail.unshift(next);
    else head.push(next);
    left.delete(next);
  }
  return [...head, ...tail];
}

function routeOf(edge, ids, nodes) {
  const back = ids.indexOf(edge.from) > ids.indexOf(edge.to);
  const [top, bottom] = (back ? [edge.to, edge.from] : [edge.from, edge.to]).map((id) => nodes.get(id));
  return { edge, top, bottom, back, ports: {} };
}

/** A node lies below all that lead to it. One that nothing leads to keeps its turn. */
function rank(nodes, routes) {
  const ranks = [];
  nodes.forEach((node, index) => {
    const tops = routes.filter(({ bottom }) => bottom === node).map(({ top }) => top);
    node.rank = index ? 1 + Math.max(...(tops.length ? tops : [nodes[index - 1]]).map((top) => top.rank)) : 0;
    (ranks[node.rank] ??= []).push(node);
  });
  return ranks;
}

/** A long edge takes a narrow place in each rank that it crosses, so it runs through no box. */
function thread({ top, bottom, edge }, ranks) {
  const places = [top];
  for (let level = top.rank + 1; level < bottom.rank; level++) {
    places.push(place(0, level));
    ranks[level].push(places.at(-1));
  }
  places.push(bottom);
  const weight = edge.count ** 0.8;
  places.slice(1).forEach((lower, index) => {
    lower.above.push([places[index], weight]);
    places[index].below.push([lower, weight]);
  });
  return places;
}

/** Each wishes to be amid its neighbours, as strongly as they are tied to it. */
function sweep(ranks, times, neighboursOf, arrange = () => {}) {
  const all = ranks.flat();
  for (let pass = 0; pass < times; pass++) {
    const middle = all.reduce((sum, each) => sum + each.x, 0) / all.length;
    for (const row of pass % 2 ? ranks.toReversed() : ranks) {
      for (const each of row) {
        const ties = neighboursOf(each, pass);
        const loose = each.above.length + each.below.length ? each.x : middle;
        each.weight = ties.reduce((sum, [, weight]) => sum + weight, SLACK);
        each.wish = ties.reduce((sum, [other, weight]) => sum + other.x * weight, loose * SLACK) / each.weight;
      }
      arrange(row);
      settle(row, GAP.across);
    }
  }
}

/** As near their wishes as they can be, in order and apart: neighbours that collide move as one. */
function settle(row, gap) {
  const groups = [];
  let offset = 0;
  row.forEach((each, index) => {
    if (index) offset += (row[index - 1].width + each.width) / 2 + gap;
    each.offset = offset;
    const group = { members: [each], sum: each.weight * (each.wish - offset), weight: each.weight };
    while (groups.length && groups.at(-1).sum / groups.at(-1).weight > group.sum / group.weight) {
      const { members, sum, weight } = groups.pop();
      group.members.unshift(...members);
      group.sum += sum;
      group.weight += weight;
    }
    groups.push(group);
  });
  for (const { members, sum, weight } of groups) for (const each of members) each.x = sum / weight + each.offset;
}

/** Routes meet a box side by side, each as near as it can be to where it leads. */
function dock(node, routes, side) {
  const reach = Math.max(node.width / 2 - 30, 6);
  const ports = routes.filter((route) => route[side] === node).map((route) => {
    const next = route.places.at(side === "top" ? 1 : -2);
    const beyond = next.width ? (next.x + node.x) / 2 : next.x;
    const wish = Math.max(node.x - reach, Math.min(beyond, node.x + reach));
    return { route, beyond, wish, width: 0, weight: 1 + route.edge.count };
  });
  settle(ports.sort((a, b) => a.beyond - b.beyond), Math.min(13, node.width / 2 / ports.length));
  for (const { route, x } of ports) route.ports[side] = x;
}
