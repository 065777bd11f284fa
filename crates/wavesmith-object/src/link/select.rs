//! Chooses the members of archives that a link needs.
//!
//! As in lld, a member serves references from before its archive as well as from after it. Of two
//! members that define a name, the first is taken.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use wavesmith_text::name;

use super::Input;
use crate::{Binding, Definition, Error, Symbol};

pub(super) struct Selection<'a> {
    /// Each member follows the input that first needed it.
    pub inputs: Cow<'a, [Input<'a>]>,
    /// The global names of those inputs, in the order in which they were met, unused members
    /// included. It is the order of lld's symbol tables. Empty if there was no choice.
    pub names: Vec<&'a [u8]>,
    has_unused: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Only weak references have named it, and they take no member.
    Named,
    Missing,
    /// The member of this index would define it.
    Offered(usize),
    Defined,
}

struct Search<'a> {
    inputs: &'a [Input<'a>],
    states: HashMap<&'a [u8], State>,
    names: Vec<&'a [u8]>,
    taken: Vec<Input<'a>>,
    is_taken: Vec<bool>,
}

fn globals<'a>(input: &Input<'a>) -> impl DoubleEndedIterator<Item = &'a Symbol<'a>> + use<'a> {
    let symbols = input.object.symbols.iter();
    symbols.filter(|it| it.binding != Binding::Local)
}

impl<'a> Selection<'a> {
    pub fn of(inputs: &'a [Input<'a>]) -> Selection<'a> {
        if !inputs.iter().any(|it| it.is_lazy) {
            return Selection {
                inputs: inputs.into(),
                names: Vec::new(),
                has_unused: false,
            };
        }
        let mut search = Search {
            inputs,
            states: HashMap::default(),
            names: Vec::new(),
            taken: Vec::new(),
            is_taken: vec![false; inputs.len()],
        };
        for (index, input) in inputs.iter().enumerate() {
            if !input.is_lazy || search.offer(index) {
                search.take(index);
            }
        }
        let used = HashSet::from_iter(search.taken.iter().flat_map(globals).map(|it| &*it.name));
        search.names.retain(|name| used.contains(name));
        Selection {
            has_unused: search.taken.len() < inputs.len(),
            inputs: search.taken.into(),
            names: search.names,
        }
    }

    pub fn refuse_empty(&self) -> Result<(), Error> {
        let error = || Error::new(name::NO_INPUT, "there is no object to link");
        match (self.inputs.is_empty(), self.has_unused) {
            (false, _) => Ok(()),
            (true, false) => Err(error()),
            (true, true) => Err(error().with_help(
                "an archive gives only the members that other inputs need; `--whole-archive` takes all",
            )),
        }
    }
}

impl<'a> Search<'a> {
    fn state(&mut self, name: &'a [u8]) -> &mut State {
        self.states.entry(name).or_insert_with(|| {
            self.names.push(name);
            State::Named
        })
    }

    /// Notes what a member defines, and says whether that is needed already.
    fn offer(&mut self, member: usize) -> bool {
        for symbol in
            globals(&self.inputs[member]).filter(|it| it.definition != Definition::Undefined)
        {
            match self.state(&symbol.name) {
                State::Missing => return true,
                state @ State::Named => *state = State::Offered(member),
                State::Offered(_) | State::Defined => {}
            }
        }
        false
    }

    /// Takes an input, and then, depth first, the members that it needs.
    fn take(&mut self, input: usize) {
        let mut references = Vec::new();
        self.enter(input, &mut references);
        while let Some(name) = references.pop() {
            let state = *self.state(name);
            match state {
                State::Offered(member) if !self.is_taken[member] => {
                    self.enter(member, &mut references)
                }
                State::Named => *self.state(name) = State::Missing,
                _ => {}
            }
        }
    }

    /// `references` is a stack, and gains those of the input that need a definition.
    fn enter(&mut self, index: usize, references: &mut Vec<&'a [u8]>) {
        let input = self.inputs[index];
        self.is_taken[index] = true;
        self.taken.push(input);
        for symbol in globals(&input) {
            let state = self.state(&symbol.name);
            if symbol.definition != Definition::Undefined {
                *state = State::Defined;
            }
        }
        let is_strong =
            |it: &&Symbol| it.definition == Definition::Undefined && it.binding != Binding::Weak;
        references.extend(globals(&input).filter(is_strong).rev().map(|it| &*it.name));
    }
}
