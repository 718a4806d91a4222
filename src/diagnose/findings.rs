//! The one place where findings are merged. The first finding of a mistake names it, and later ones that are the same
//! mistake, or follow from it, become part of that one.

use super::finding::{Aspect, Finding, Mark, Severity, Sign};

const MOST_RELATED: usize = 4;

#[derive(Clone, Default)]
pub struct Findings(Vec<Finding>);

fn covers(broad: &Aspect, narrow: &Aspect) -> bool {
    match (broad, narrow) {
        (Aspect::Everything, _) => true,
        (Aspect::Texture(sampler), Aspect::Texels(other) | Aspect::Filtering(other, _)) => sampler == other,
        _ => broad == narrow,
    }
}

/// Whether `new` is about something that `known` has spoilt.
fn follows_from(new: &Finding, known: &Finding) -> bool {
    let spoilt = |finding: &Finding| -> Vec<(u64, Aspect)> {
        let aspect =
            |sign: &Sign| if let Sign::Spoils(draw, aspect) = sign { Some((*draw, aspect.clone())) } else { None };
        finding.signs.iter().filter_map(aspect).collect()
    };
    let claims = spoilt(known);
    spoilt(new).iter().any(|(draw, aspect)| {
        let mut of_the_draw = claims.iter().filter(|claim| claim.0 == *draw);
        // That a whole draw fails follows from any error in it, but not from a warning.
        of_the_draw.any(|(_, claimed)| covers(claimed, aspect) || (known.is_error() && covers(aspect, claimed)))
    })
}

pub fn is_same_mistake(new: &Finding, known: &Finding) -> bool {
    let agree = |pair: (&Sign, &Sign)| match pair {
        (Sign::Named(a), Sign::Named(b)) => a == b,
        (Sign::Factor(a, a_value), Sign::Factor(b, b_value)) => a == b && (**a_value - **b_value).amax() < 2e-3,
        _ => false,
    };
    new.signs.iter().any(|a| known.signs.iter().any(|b| agree((a, b))))
}

/// The signs that any finding has: its guilty call, and its words.
fn with_plain_signs(mut finding: Finding) -> Finding {
    let mut names = vec![format!("{} {}", finding.id, finding.message)];
    // A draw is blamed for whatever is missing before it, so it may be blamed twice.
    // One matrix holds both an object's place and its motion, and each can be wrong by itself.
    let may_share = |mark: &&Mark| finding.id == "motion" || mark.site.call().is_some_and(|it| it.call.is_draw());
    if let Some(mark) = finding.guilty.as_ref().filter(|mark| !may_share(mark)) {
        names.push(mark.site.identity());
    }
    // One line in a loop makes many calls.
    if let Some((played, Sign::Spoils(_, aspect))) = finding.guilty_call().zip(finding.signs.first())
        && !played.call.lines.is_empty()
    {
        names.push(format!("{} {aspect:?} {:?}", finding.id, played.call.lines));
    }
    finding.signs.extend(names.into_iter().map(Sign::Named));
    finding
}

impl Findings {
    pub fn add(&mut self, new: Finding) {
        let mut new = with_plain_signs(new);
        let is_part_of = |known: &&mut Finding| follows_from(&new, known) || is_same_mistake(&new, known);
        let Some(known) = self.0.iter_mut().find(is_part_of) else { return self.0.push(new) };
        let is_consequence = follows_from(&new, known);
        let knows_better = (known.is_tentative && !new.is_mistake) || (!known.is_error() && !is_consequence);
        if new.is_error() && knows_better {
            *known = Finding { is_mistake: known.is_mistake && known.is_tentative, ..new };
            return;
        }
        let number = |finding: &Finding| finding.guilty_call().map(|played| played.call.number);
        if new.message == known.message && new.frames == known.frames && number(&new) < number(known) {
            std::mem::swap(&mut new.guilty, &mut known.guilty);
        }
        let is_marked = |mark: &Mark| {
            known.guilty.iter().chain(&known.related).any(|it| it.site.identity() == mark.site.identity())
        };
        let is_another_call = |mark: &Mark| mark.site.call().is_some_and(|it| !it.call.is_draw()) && !is_marked(mark);
        let is_twin = !is_consequence && new.id == known.id && new.frames == known.frames;
        if let Some(mark) =
            new.guilty.filter(|mark| is_twin && known.related.len() < MOST_RELATED && is_another_call(mark))
        {
            known.related.push(Mark { label: "the same mistake shows here".into(), ..mark });
        }
        known.severity = known.severity.min(new.severity);
        known.frames.1 = known.frames.1.max(new.frames.1);
        known.signs.extend(
            new.signs
                .into_iter()
                .filter(|sign| !matches!(sign, Sign::Spoils(_, Aspect::Everything)) || new.id == known.id),
        );
        // Only the reference can name a draw whose vertices are spoilt.
        if !new.is_mistake && known.draws.iter().all(|name| name == "object") {
            known.draws.clear();
        }
        for name in new.draws {
            if !known.draws.contains(&name) {
                known.draws.push(name);
            }
        }
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.add(finding);
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Finding> {
        self.0.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, Finding> {
        self.0.iter_mut()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.iter().filter(|finding| finding.is_error())
    }

    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// For when the pictures show that none of them does harm.
    pub fn make_all_warnings(&mut self) {
        for finding in &mut self.0 {
            finding.severity = Severity::Warning;
        }
    }

    /// Errors before warnings, and mistakes before mere differences.
    pub fn in_order(mut self) -> Vec<Finding> {
        self.0.sort_by_key(|finding| (finding.severity, !finding.is_mistake));
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(findings: Vec<Finding>) -> Vec<(&'static str, Severity)> {
        let mut all = Findings::default();
        all.extend(findings);
        all.in_order().iter().map(|finding| (finding.id, finding.severity)).collect()
    }

    fn about(id: &'static str, aspect: Aspect) -> Finding {
        Finding::error(id, 1, id).spoils(aspect)
    }

    #[test]
    fn a_consequence_is_part_of_its_cause_and_confirms_it() {
        let cause = about("cause", Aspect::Texture("sky".into())).error_if(false);
        let others = [about("effect", Aspect::Texels("sky".into())), about("other", Aspect::Attribute(1))];
        assert_eq!(
            merged([cause].into_iter().chain(others).collect()),
            [("cause", Severity::Error), ("other", Severity::Error)]
        );
    }

    #[test]
    fn a_draw_that_fails_is_not_blamed_on_a_warning() {
        let found =
            merged(vec![about("harmless", Aspect::Shaders).error_if(false), about("fails", Aspect::Everything)]);
        assert_eq!(found, [("fails", Severity::Error), ("harmless", Severity::Warning)]);
    }
}
