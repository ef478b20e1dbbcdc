//! One tree's Shapley values for a list of rows against a single row, the anchor.
//!
//! Only the leaves that a mix of a row and the anchor can reach count, so the walk follows the
//! anchor and branches only for the rows that part from it. A mix that needs `a` players from the
//! row and `b` from the anchor gains `(a - 1)! b! / (a + b)!` of the leaf for each of the `a`, and
//! loses `a! (b - 1)! / (a + b)!` for each of the `b`.

use std::ops::Range;
use std::sync::LazyLock;

use super::patterns::gain;
use super::tree::{is_leaf, leaf_index, Split};
use super::{Rule, Tree};
use crate::data::Table;
use crate::error::readable_if;
use crate::kernel::grow;
use crate::Result;

/// The most players that a mix can take from one side.
const MAX_TAKEN: usize = u8::MAX as usize;
const UNSEEN: u32 = u32::MAX;

/// By `a` and `b`: the gain and the loss.
static WEIGHTS: LazyLock<Vec<[[f64; 2]; MAX_TAKEN + 1]>> = LazyLock::new(|| {
    (0..=MAX_TAKEN).map(|a| std::array::from_fn(|b| [gain(a, b), gain(b, a)])).collect()
});

/// The few features or players that one tree has, numbered as they come.
#[derive(Default)]
struct Numbering {
    members: Vec<usize>,
    places: Vec<u32>,
}

impl Numbering {
    fn clear(&mut self, count: usize) {
        self.members.drain(..).for_each(|member| self.places[member] = UNSEEN);
        self.places.resize(count, UNSEEN);
    }

    fn insert(&mut self, member: usize) -> u32 {
        if self.places[member] == UNSEEN {
            self.places[member] = self.members.len() as u32;
            self.members.push(member);
        }
        self.places[member]
    }
}

/// Buffers that are reused from tree to tree. Features and players have the tree's own numbers.
#[derive(Default)]
pub(super) struct Partings {
    features: Numbering,
    players: Numbering,
    player_of_feature: Vec<u32>,
    n_rows: usize,
    /// By feature and row.
    values: Vec<f64>,
    anchor: Vec<f64>,
    /// The rows that can still reach each node on the current path.
    lists: Vec<u32>,
    /// For each player, whether the path needs it from the row.
    is_rows: Vec<bool>,
    /// By player and row, whether the path needs it from the anchor; and for each row, how many.
    is_anchors: Vec<bool>,
    n_anchors: Vec<u8>,
    /// By output and row: the gains and losses of all the leaves so far.
    totals: Vec<[f64; 2]>,
    /// By output, player and row.
    credits: Vec<f64>,
}

/// A tree, and how far its leaves are from the anchor's.
struct LeafSteps<'a> {
    tree: &'a Tree,
    /// Which of a leaf's values are wanted.
    kept: Range<usize>,
    /// The anchor's leaf. Totals of the leaves as they stand would lose digits.
    origin: &'a [f64],
}

impl Partings {
    /// Takes the `rows` that will meet anchors in a tree without surrogate splits.
    pub fn load(
        &mut self,
        tree: &Tree,
        player_of_feature: &[usize],
        n_players: usize,
        features: &Table,
        rows: &[usize],
    ) -> Result<()> {
        self.features.clear(player_of_feature.len());
        self.players.clear(n_players);
        tree.splits.iter().for_each(|split| _ = self.features.insert(split.test.feature));
        self.player_of_feature.clear();
        self.values.clear();
        for &feature in &self.features.members {
            self.player_of_feature.push(self.players.insert(player_of_feature[feature]));
            let column = features.columns()[feature];
            self.values.extend(rows.iter().map(|&row| column.get(row)));
        }
        self.n_rows = rows.len();
        grow(&mut self.is_rows, self.players.members.len());
        grow(&mut self.is_anchors, self.players.members.len() * rows.len());
        grow(&mut self.n_anchors, rows.len());
        readable_if(
            self.players.members.len() <= MAX_TAKEN || tree.depth() <= MAX_TAKEN,
            "a tree has too many variables on one branch",
        )
    }

    /// The players that the loaded tree has.
    pub fn players(&self) -> &[usize] {
        &self.players.members
    }

    /// The rows' Shapley values with `anchor` as their background: by `kept` output, player and row.
    pub fn against(
        &mut self,
        tree: &Tree,
        kept: Range<usize>,
        features: &Table,
        anchor: usize,
    ) -> &[f64] {
        let value = |feature: usize| features.columns()[feature].get(anchor);
        self.anchor.clear();
        self.anchor.extend(self.features.members.iter().map(|&feature| value(feature)));
        self.totals.clear();
        self.totals.resize(kept.len() * self.n_rows, [0.0; 2]);
        self.credits.clear();
        self.credits.resize(self.totals.len() * self.players.members.len(), 0.0);
        grow(&mut self.lists, self.n_rows);
        (0..).zip(&mut self.lists[..self.n_rows]).for_each(|(row, entry)| *entry = row);
        let origin = &tree.leaf_values(tree.leaf(value))[kept.clone()];
        self.visit(&LeafSteps { tree, kept, origin }, tree.root, 0..self.n_rows, self.n_rows, 0);
        &self.credits
    }

    /// The path needs `n_taken` players from the rows in `list`. The lists are `free` from there on.
    fn visit(
        &mut self,
        steps: &LeafSteps,
        node: u32,
        list: Range<usize>,
        free: usize,
        n_taken: usize,
    ) {
        if is_leaf(node) {
            return self.add_leaf(steps, leaf_index(node), list, n_taken);
        }
        let split = &steps.tree.splits[node as usize];
        let feature = self.features.places[split.test.feature] as usize;
        let player = self.player_of_feature[feature] as usize;
        if self.is_rows[player] {
            return self.send(steps, split, None, list, free, n_taken);
        }
        let own = split.children[split.test.rule.side(self.anchor[feature]) as usize];
        let parted = self.going(split, split.children.map(|x| x != own), list.clone(), free);
        if parted.is_empty() {
            return self.visit(steps, own, list, free, n_taken);
        }
        self.credit(player, parted.clone(), |[gains, _]| -gains);
        self.is_rows[player] = true;
        match *split.branches() {
            [a, b] => self.visit(steps, a ^ b ^ own, parted.clone(), parted.end, n_taken + 1),
            _ => self.send(steps, split, Some(own), parted.clone(), parted.end, n_taken + 1),
        }
        self.is_rows[player] = false;
        self.credit(player, parted.clone(), |[gains, losses]| gains + losses);
        self.take_from_anchor(player, parted.clone(), true);
        self.visit(steps, own, list, parted.end, n_taken);
        self.take_from_anchor(player, parted.clone(), false);
        self.credit(player, parted, |[_, losses]| -losses);
    }

    /// Sends the rows their own ways, of which none is the child `not_taken`.
    #[inline(always)]
    fn send(
        &mut self,
        steps: &LeafSteps,
        split: &Split,
        not_taken: Option<u32>,
        list: Range<usize>,
        free: usize,
        n_taken: usize,
    ) {
        for &child in split.branches().iter().filter(|&&child| Some(child) != not_taken) {
            let going = self.going(split, split.children.map(|x| x == child), list.clone(), free);
            if !going.is_empty() {
                self.visit(steps, child, going.clone(), going.end, n_taken);
            }
        }
    }

    /// Lists the rows whose own side is wanted. One that has the player from the anchor has none.
    #[inline(always)]
    fn going(
        &mut self,
        split: &Split,
        is_wanted: [bool; 3],
        list: Range<usize>,
        free: usize,
    ) -> Range<usize> {
        let feature = self.features.places[split.test.feature] as usize;
        let player = self.player_of_feature[feature] as usize;
        let values = &self.values[feature * self.n_rows..][..self.n_rows];
        let is_anchors = &self.is_anchors[player * self.n_rows..][..self.n_rows];
        grow(&mut self.lists, free + list.len());
        let (earlier, kept) = self.lists.split_at_mut(free);
        let goes = |row: usize, side: usize| is_wanted[side] & !is_anchors[row];
        let count = match &split.test.rule {
            Rule::AtMost(cut) => keep(&earlier[list], kept, |row| {
                goes(row, usize::from(values[row] > *cut) + 2 * usize::from(values[row].is_nan()))
            }),
            rule => keep(&earlier[list], kept, |row| goes(row, rule.side(values[row]) as usize)),
        };
        free..free + count
    }

    #[inline(always)]
    fn take_from_anchor(&mut self, player: usize, list: Range<usize>, is_taken: bool) {
        let is_anchors = &mut self.is_anchors[player * self.n_rows..][..self.n_rows];
        for &row in &self.lists[list] {
            is_anchors[row as usize] = is_taken;
            let count = &mut self.n_anchors[row as usize];
            *count = if is_taken { *count + 1 } else { *count - 1 };
        }
    }

    /// A subtree's gains or losses are what it adds to the totals, which are credited around it.
    #[inline(always)]
    fn credit(&mut self, player: usize, list: Range<usize>, share: impl Fn([f64; 2]) -> f64) {
        let (n_rows, n_players) = (self.n_rows, self.players.members.len());
        for output in 0..self.totals.len() / n_rows {
            let totals = &self.totals[output * n_rows..][..n_rows];
            let credits = &mut self.credits[(output * n_players + player) * n_rows..][..n_rows];
            for &row in &self.lists[list.clone()] {
                credits[row as usize] += share(totals[row as usize]);
            }
        }
    }

    #[inline(always)]
    fn add_leaf(&mut self, steps: &LeafSteps, leaf: usize, list: Range<usize>, n_taken: usize) {
        let (weights, n_rows) = (&WEIGHTS[n_taken], self.n_rows);
        let values = &steps.tree.leaf_values(leaf)[steps.kept.clone()];
        for (output, (value, origin)) in values.iter().zip(steps.origin).enumerate() {
            let (step, totals) = (value - origin, &mut self.totals[output * n_rows..][..n_rows]);
            for &row in &self.lists[if step == 0.0 { 0..0 } else { list.clone() }] {
                let [gain, loss] = weights[usize::from(self.n_anchors[row as usize])];
                let [gains, losses] = totals[row as usize];
                totals[row as usize] = [gains + step * gain, losses + step * loss];
            }
        }
    }
}

/// Copies the `rows` that pass to the start of `kept`, and counts them.
#[inline(always)]
fn keep(rows: &[u32], kept: &mut [u32], passes: impl Fn(usize) -> bool) -> usize {
    rows.iter().fold(0, |count, &row| {
        // Always writing spares a branch that cannot be predicted.
        kept[count] = row;
        count + usize::from(passes(row as usize))
    })
}
