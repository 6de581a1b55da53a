// A layered drawing of a graph, after Sugiyama: break cycles, rank, order each rank, then place.

export const NODE = { width: 184, height: 46 };
const GAP = { across: 22, down: 36 };
const SWEEPS = 8;

/**
 * `edges` are {from, to, count} between `ids`. Returns each id's place, and for each edge its route:
 * the places it passes, from the top down. An edge that runs `back` is drawn up its route.
 */
export function layOut(ids, edges, widthOf) {
  const nodes = new Map(ids.map((id) => [id, place(widthOf(id))]));
  const routes = pointDownwards(nodes, edges.filter((edge) => edge.from !== edge.to));
  const ranks = rank([...nodes.values()], routes);
  for (const route of routes) route.places = thread(route, ranks);
  order(ranks);
  spread(ranks);
  const all = ranks.flat();
  const left = Math.min(...all.map(({ x, width }) => x - width / 2));
  for (const each of all) {
    each.x = Math.round(each.x - left);
    each.y = each.rank * (NODE.height + GAP.down) + NODE.height / 2;
  }
  const width = Math.max(...all.map((each) => each.x + each.width / 2));
  return { nodes, routes, width, height: ranks.length * (NODE.height + GAP.down) - GAP.down };
}

const place = (width, rank = 0) => ({ width, rank, x: 0, above: [], below: [], leadsTo: [] });

/** The busiest edges run down. One that would close a cycle runs back up. */
function pointDownwards(nodes, edges) {
  const reaches = (from, to, seen = new Set()) =>
    from === to || (!seen.has(from) && seen.add(from) && from.leadsTo.some((next) => reaches(next, to, seen)));
  return edges.toSorted((a, b) => b.count - a.count).map((edge) => {
    const [from, to] = [nodes.get(edge.from), nodes.get(edge.to)];
    const back = reaches(to, from);
    const [top, bottom] = back ? [to, from] : [from, to];
    top.leadsTo.push(bottom);
    return { edge, top, bottom, back };
  });
}

function rank(nodes, routes) {
  for (let moved = true; moved;) {
    moved = false;
    for (const { top, bottom } of routes) {
      if (bottom.rank <= top.rank) [bottom.rank, moved] = [top.rank + 1, true];
    }
  }
  const ranks = Array.from({ length: Math.max(...nodes.map((node) => node.rank)) + 1 }, () => []);
  for (const node of nodes) ranks[node.rank].push(node);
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
  const weight = Math.sqrt(edge.count);
  places.slice(1).forEach((lower, index) => {
    lower.above.push([places[index], weight]);
    places[index].below.push([lower, weight]);
  });
  return places;
}

function centre(each, neighbours) {
  const total = neighbours.reduce((sum, [, weight]) => sum + weight, 0);
  return total ? neighbours.reduce((sum, [other, weight]) => sum + other.x * weight, 0) / total : each.x;
}

function order(ranks) {
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (const row of sweep % 2 ? ranks.toReversed() : ranks) {
      for (const each of row) each.wish = centre(each, sweep % 2 ? each.below : each.above);
      row.sort((a, b) => a.wish - b.wish);
      settle(row);
    }
  }
}

function spread(ranks) {
  for (let sweep = 0; sweep < 4 * SWEEPS; sweep++) {
    for (const row of sweep % 2 ? ranks.toReversed() : ranks) {
      for (const each of row) each.wish = centre(each, [...each.above, ...each.below]);
      settle(row);
    }
  }
}

/** As near their wishes as they can be, in order and apart: neighbours that collide move as one. */
function settle(row) {
  const groups = [];
  let offset = 0;
  row.forEach((each, index) => {
    if (index) offset += (row[index - 1].width + each.width) / 2 + GAP.across;
    each.offset = offset;
    const weight = each.width ? 4 : 1;
    let group = { members: [each], sum: weight * (each.wish - offset), weight };
    while (groups.length && groups.at(-1).sum / groups.at(-1).weight > group.sum / group.weight) {
      const last = groups.pop();
      group = { members: [...last.members, ...group.members], sum: last.sum + group.sum, weight: last.weight + group.weight };
    }
    groups.push(group);
  });
  for (const { members, sum, weight } of groups) for (const each of members) each.x = sum / weight + each.offset;
}
