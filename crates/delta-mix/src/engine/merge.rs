//! Making room for the fresh node.

use crm_traits::family::{ConjugateFamily, HUGE, Real, TINY};

use super::layout::Fold;
use super::{Chunk, Layout, Slot, fieldwise};

const PLACES: [f64; 4] = [0.0, 1.0, 2.0, 3.0];

/// Each node of `chunk` paired with the next younger one, which comes first. `earlier` links the
/// chunks.
#[inline(always)]
fn pairs<L: Layout>(
    layout: L,
    earlier: &mut Slot<L::Nodes>,
    chunk: &Chunk<L::Cell>,
) -> (Slot<L::Nodes>, Slot<L::Nodes>) {
    let older = fieldwise!(cells in chunk.slots => layout.load_nodes(cells));
    let earlier = std::mem::replace(earlier, older);
    (
        fieldwise!(a in earlier, b in older => L::shift(a, b)),
        older,
    )
}

/// Puts `fresh` first and moves every node one place on. The last place must be spare.
#[inline(always)]
pub(super) fn insert<L: Layout>(layout: L, chunks: &mut [Chunk<L::Cell>], fresh: Slot<L::Streams>) {
    let mut earlier = fieldwise!(value in fresh => L::spread(value));
    for chunk in chunks {
        let (younger, _) = pairs(layout, &mut earlier, chunk);
        chunk.slots = fieldwise!(value in younger => L::store_nodes(value));
    }
}

/// The place of the neighbours that cost least to merge, once `fresh` is first. The cost is their
/// distance times the lesser weight.
#[inline(always)]
pub(super) fn cheapest<L: Layout, F: ConjugateFamily>(
    layout: L,
    family: &F,
    nodes: usize,
    chunks: &[Chunk<L::Cell>],
    fresh: Slot<L::Streams>,
) -> L::Streams {
    let mut earlier = fieldwise!(value in fresh => L::spread(value));
    let mut place = layout.per_node(PLACES);
    let never = place.constant(f64::INFINITY);
    let (mut least, mut best) = (never, place);
    for (index, chunk) in chunks.iter().enumerate() {
        let (younger, older) = pairs(layout, &mut earlier, chunk);
        let distance = family.distance(younger.posterior, older.posterior);
        let mut cost = younger.weight.min(older.weight) * distance.at_most(HUGE);
        if nodes < 4 * (index + 1) {
            cost = Real::select(place.is_below(nodes as f64), cost, never);
        }
        if index > 0 {
            best = Real::select(cost.is_less(least), place, best);
            cost = cost.min(least);
        }
        (least, place) = (cost, place + 4.0);
    }
    let is_least = least.is_equal(L::spread(L::fold(least, Fold::Min)));
    L::fold(Real::select(is_least, best, never), Fold::Min)
}

/// The merger of the pair at the place `chosen`, once `fresh` is first.
#[inline(always)]
pub(super) fn merger<L: Layout, F: ConjugateFamily>(
    layout: L,
    family: &F,
    chunks: &[Chunk<L::Cell>],
    fresh: Slot<L::Streams>,
    chosen: L::Streams,
) -> Slot<L::Streams> {
    let mut earlier = fieldwise!(value in fresh => L::spread(value));
    let (mut younger, mut older) = (fresh, fresh);
    for (index, chunk) in chunks.iter().enumerate() {
        let (first, second) = pairs(layout, &mut earlier, chunk);
        let place = chosen - 4.0 * index as f64;
        let here = L::spread(place).is_equal(layout.per_node(PLACES));
        let first = fieldwise!(value in first => L::narrow(value, here));
        let second = fieldwise!(value in second => L::narrow(value, here));
        if index == 0 {
            (younger, older) = (first, second);
        } else {
            let passed = place.is_below(0.0);
            younger = fieldwise!(a in younger, b in first => Real::select(passed, a, b));
            older = fieldwise!(a in older, b in second => Real::select(passed, a, b));
        }
    }
    let weight = younger.weight + older.weight;
    let share = older.weight / (weight + TINY);
    Slot {
        weight,
        run_length: younger.run_length.blend(older.run_length, share),
        change_rate: younger.change_rate.blend(older.change_rate, share),
        posterior: family.merge(younger.posterior, older.posterior, share),
    }
}

/// Puts `fresh` first, and `merged` in place of the pair at `chosen`.
#[inline(always)]
pub(super) fn replace<L: Layout>(
    layout: L,
    chunks: &mut [Chunk<L::Cell>],
    fresh: &Slot<L::Streams>,
    merged: &Slot<L::Streams>,
    chosen: L::Streams,
) {
    let mut earlier = fieldwise!(value in *fresh => L::spread(value));
    let (mut place, chosen) = (layout.per_node(PLACES), L::spread(chosen));
    for chunk in chunks {
        let (moves, merges) = (place.is_less(chosen), place.is_equal(chosen));
        // One field at a time, from load to store, so that nothing spills out of the registers.
        let fields = fieldwise!(a in earlier, b in *merged => (a, b));
        earlier = fieldwise!(field in fields, cells in chunk.slots.as_mut() => {
            let older = layout.load_nodes(*cells);
            let other = Real::select(moves, L::shift(field.0, older), older);
            *cells = L::store_nodes(Real::select(merges, L::spread(field.1), other));
            older
        });
        place = place + 4.0;
    }
}
