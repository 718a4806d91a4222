//! The copies of each program that the probe has needed.

use std::collections::HashMap;
use std::rc::{Rc, Weak};

use crate::assets::shader::instrument::never_discard;
use crate::assets::shader::instrument::trace::Discards;
use crate::host::probe::Instrumented;
use crate::program::Build;

#[derive(Default)]
struct CopiesOfOne {
    never_discarding: Option<Option<Rc<Build>>>,
    logging: HashMap<Discards, Rc<Instrumented>>,
}

#[derive(Default)]
pub struct Copies(Vec<(Weak<Build>, CopiesOfOne)>);

impl Copies {
    fn of(&mut self, build: &Rc<Build>) -> &mut CopiesOfOne {
        self.0.retain(|(original, _)| original.strong_count() > 0);
        if self.0.iter().all(|(original, _)| original.as_ptr() != Rc::as_ptr(build)) {
            self.0.push((Rc::downgrade(build), CopiesOfOne::default()));
        }
        &mut self.0.iter_mut().find(|(original, _)| original.as_ptr() == Rc::as_ptr(build)).expect("it is there").1
    }

    /// `None` if it has no `discard`.
    pub fn never_discarding(&mut self, build: &Rc<Build>) -> Option<Rc<Build>> {
        let make = || {
            let mut statements = build.stages.iter().flat_map(|stage| &stage.shader).flat_map(|it| &it.statements);
            statements
                .any(|it| it.is_discard)
                .then(|| build.variant(never_discard).ok())
                .flatten()
                .map(|it| it.0.into())
        };
        self.of(build).never_discarding.get_or_insert_with(make).clone()
    }

    pub fn logging(&mut self, build: &Rc<Build>, discards: Discards) -> Rc<Instrumented> {
        self.of(build).logging.entry(discards).or_insert_with(|| Instrumented::new(build, discards).into()).clone()
    }
}
