//! Which buffers are sources of their own, and which need assembling again.

use std::cmp::Reverse;

use crate::store::Store;
use crate::unit::Unit;

#[derive(Default)]
pub struct Workspace {
    pub store: Store,
    /// One for each buffer.
    units: Vec<Unit>,
}

impl Workspace {
    /// The units of the buffers that no other includes. An included file seldom stands alone.
    pub fn roots(&self) -> Vec<&Unit> {
        let (mut roots, mut rest) = (Vec::new(), Vec::from_iter(&self.units));
        // The unit with the most includes goes first, which also breaks a cycle of includes.
        while let Some(&widest) = rest.iter().min_by_key(|it| Reverse(it.included.len())) {
            rest.retain(|it| !widest.reads(&it.root));
            roots.push(widest);
        }
        roots
    }

    pub fn opened(&mut self, name: String) {
        self.closed(&name);
        self.units.push(Unit {
            root: name,
            ..Unit::default()
        });
    }

    pub fn closed(&mut self, name: &str) {
        self.units.retain(|it| it.root != name);
        self.invalidate(&|unit| unit.lacks_file || unit.reads(name));
    }

    pub fn invalidate(&mut self, is_affected: &dyn Fn(&Unit) -> bool) {
        for unit in &mut self.units {
            unit.is_fresh &= !is_affected(unit);
        }
    }

    /// Finds the files that changed on the disk, which not every editor reports.
    pub fn poll_disk(&mut self) {
        let is_wanted = |name: &str| self.units.iter().any(|it| it.reads(name));
        for name in self.store.forget(&is_wanted) {
            self.invalidate(&|unit| unit.included.contains(&name));
        }
    }

    /// Brings one root up to date. Says whether there was one.
    pub fn refresh_one(&mut self) -> bool {
        let stale = self.roots().into_iter().find(|it| !it.is_fresh);
        let Some(name) = stale.map(|it| it.root.clone()) else {
            return false;
        };
        for unit in self.units.iter_mut().filter(|it| it.root == name) {
            // After a panic, the same text is not tried again.
            (unit.is_fresh, unit.markers) = (true, Vec::new());
            if let Some(root) = self.store.by_name(&name) {
                *unit = Unit::of(&self.store, &root);
            }
        }
        true
    }
}
