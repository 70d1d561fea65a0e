//! Making room for the fresh node.

use crm_traits::family::{ConjugateFamily, HUGE, Real, TINY};

use super::layout::Fold;
use super::{Chunk, Layout, Slot, fieldwise};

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

/// Puts `fresh` first and merges the two neighbours that cost least, so that `nodes` remain.
#[inline(always)]
pub(super) fn insert_and_merge<L: Layout, F: ConjugateFamily>(
    layout: L,
    family: &F,
    nodes: usize,
    chunks: &mut [Chunk<L::Cell>],
    fresh: Slot<L::Streams>,
) {
    let fresh = fieldwise!(value in fresh => L::spread(value));
    let first_places = layout.per_node([0.0, 1.0, 2.0, 3.0]);
    let never = first_places.constant(f64::INFINITY);

    let (mut earlier, mut place) = (fresh, first_places);
    let (mut least, mut best) = (never, first_places);
    for (index, chunk) in chunks.iter().enumerate() {
        let (younger, older) = pairs(layout, &mut earlier, chunk);
        let distance = family.distance(younger.posterior, older.posterior);
        let mut cost = younger.weight * share(younger, older) * distance.at_most(HUGE);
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
    let best = L::spread(L::fold(Real::select(is_least, best, never), Fold::Min));

    (earlier, place) = (fresh, first_places);
    for chunk in chunks {
        let (younger, older) = pairs(layout, &mut earlier, chunk);
        let share = share(younger, older);
        let merged = Slot {
            weight: younger.weight + older.weight,
            run_length: (older.run_length - younger.run_length).mul_add(share, younger.run_length),
            change_rate: (older.change_rate - younger.change_rate)
                .mul_add(share, younger.change_rate),
            posterior: family.merge(younger.posterior, older.posterior, share),
        };
        let (moves, merges) = (place.is_less(best), place.is_equal(best));
        let others = fieldwise!(a in younger, b in older => Real::select(moves, a, b));
        chunk.slots =
            fieldwise!(a in merged, b in others => L::store_nodes(Real::select(merges, a, b)));
        place = place + 4.0;
    }
}

/// The older node's part of the pair's weight.
#[inline(always)]
fn share<R: Real>(younger: Slot<R>, older: Slot<R>) -> R {
    older.weight / (younger.weight + older.weight + TINY)
}
