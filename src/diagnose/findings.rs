//! The one place where findings are merged. The first finding of a mistake names it, and later ones that are the same
//! mistake, or follow from it, become part of that one.

use nalgebra_glm::DMat4;

use super::finding::{Aspect, Finding, Mark, Severity, Subject};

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

fn spoilt(finding: &Finding) -> impl Iterator<Item = (u64, &Aspect)> {
    let subjects = finding.subjects.iter();
    subjects.filter_map(|it| if let Subject::Draw(place, aspect) = it { Some((*place, aspect)) } else { None })
}

/// Whether `new` is about something that `known` has spoilt.
fn follows_from(new: &Finding, known: &Finding) -> bool {
    spoilt(new).any(|(draw, aspect)| {
        let mut of_the_draw = spoilt(known).filter(|claim| claim.0 == draw);
        // That a whole draw fails follows from any error in it, but not from a warning.
        of_the_draw.any(|(_, claimed)| covers(claimed, aspect) || (known.is_error() && covers(aspect, claimed)))
    })
}

fn is_same_factor(a: &DMat4, b: &DMat4) -> bool {
    (a - b).amax() <= 0.01 * (a - DMat4::identity()).amax().min(1.0)
}

fn is_same_angle(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-3 * a
}

fn one_override_removes(a: &Finding, b: &Finding) -> bool {
    let agree = |pair: (&Subject, &Subject)| match pair {
        (Subject::Draw(..), _) => false,
        (Subject::LeftFactor(a), Subject::LeftFactor(b)) | (Subject::RightFactor(a), Subject::RightFactor(b)) => {
            is_same_factor(a, b)
        }
        // One variable may be the angle of several objects, and be sent to a shader too.
        (Subject::Rotation(angle), Subject::Rotation(other)) => is_same_angle(*angle, *other),
        (Subject::Rotation(angle), Subject::Number(own, proper))
        | (Subject::Number(own, proper), Subject::Rotation(angle)) => is_same_angle(*angle, (own - proper).abs()),
        (a, b) => a == b,
    };
    a.subjects.iter().any(|a| b.subjects.iter().any(|b| agree((a, b))))
}

fn have_one_guilty_line(a: &Finding, b: &Finding) -> bool {
    let Some((own, other)) = a.guilty.as_ref().zip(b.guilty.as_ref()) else { return false };
    // A draw is blamed for whatever is missing before it, and a helper's line for each value that it is handed.
    let serves_many = own.site.call().is_some_and(|it| it.call.is_draw() || it.call.sets_a_uniform());
    let [own_aspect, other_aspect] = [a, b].map(|finding| spoilt(finding).next().map(|it| it.1));
    // An upload is blamed for its texels, and also stands in for a parameter that is never set.
    let is_texels_and_parameter = matches!(
        own_aspect.zip(other_aspect),
        Some((Aspect::Texels(_), Aspect::Filtering(..)) | (Aspect::Filtering(..), Aspect::Texels(_)))
    );
    own.site.is_same_line(&other.site)
        && !is_texels_and_parameter
        && (!serves_many || own_aspect == other_aspect || own_aspect.zip(other_aspect).is_none())
}

pub fn are_one(new: &Finding, known: &Finding) -> bool {
    follows_from(new, known) || have_one_guilty_line(new, known) || one_override_removes(new, known)
}

fn merge(known: &mut Finding, mut new: Finding) {
    let is_consequence = follows_from(&new, known);
    let is_vague = spoilt(&new).any(|it| *it.1 == Aspect::Everything);
    let knows_better =
        (known.is_tentative && new.is_proved && !is_vague) || (!known.is_error() && !is_consequence && !new.is_proved);
    if new.is_error() && knows_better {
        new.is_mistake |= known.is_mistake && known.is_tentative;
        std::mem::swap(known, &mut new);
    }
    // An edit that gives the reference's picture shows the very line of what a rule has found.
    if new.is_proved && new.edit.is_some() && known.edit.is_none() {
        let is_there =
            known.guilty.as_ref().zip(new.guilty.as_ref()).is_some_and(|(a, b)| a.site.is_same_line(&b.site));
        if !is_there {
            known.related.retain(|mark| mark.site.call().is_some());
            known.related.extend(std::mem::replace(&mut known.guilty, new.guilty.take()));
        }
        (known.edit, known.fix) = (new.edit, new.fix);
    }
    let is_marked = |mark: &Mark| known.guilty.iter().chain(&known.related).any(|it| it.site.is_same_line(&mark.site));
    let is_another_call = |mark: &Mark| mark.site.call().is_some_and(|it| !it.call.is_draw()) && !is_marked(mark);
    let has_room = !is_consequence && new.frames == known.frames && known.related.len() < MOST_RELATED;
    if let Some(mark) =
        new.guilty.filter(|mark| has_room && new.is_mistake == known.is_mistake && is_another_call(mark))
    {
        known.related.push(Mark { label: "the same mistake shows here".into(), ..mark });
    }
    known.severity = known.severity.min(new.severity);
    known.is_proved |= new.is_proved;
    known.frames = (known.frames.0.min(new.frames.0), known.frames.1.max(new.frames.1));
    let stays = |subject: &Subject| !matches!(subject, Subject::Draw(_, Aspect::Everything)) || !is_consequence;
    for subject in new.subjects.into_iter().filter(stays) {
        if !known.subjects.contains(&subject) {
            known.subjects.push(subject);
        }
    }
    for name in new.draws {
        if !known.draws.contains(&name) {
            known.draws.push(name);
        }
    }
}

impl Findings {
    pub fn add(&mut self, new: Finding) {
        // Of several that it may belong to, an error is the likeliest cause.
        let mut matching = (0..self.0.len()).filter(|&index| are_one(&new, &self.0[index]));
        let Some(first) = matching.clone().find(|&index| self.0[index].is_error()).or(matching.next()) else {
            return self.0.push(new);
        };
        // It may be the link between findings that seemed to be apart.
        let mut later = self.0.split_off(first + 1);
        let is_linked = |known: &mut Finding| {
            known.is_proved && (have_one_guilty_line(&new, known) || one_override_removes(&new, known))
        };
        let linked: Vec<Finding> = later.extract_if(.., is_linked).collect();
        for known in later.iter_mut().filter(|known| follows_from(&new, known)) {
            known.is_proved |= new.is_proved;
        }
        for finding in [new].into_iter().chain(linked) {
            merge(&mut self.0[first], finding);
        }
        self.0.append(&mut later);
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

    /// Whether an error spoils this aspect of the draw at this place.
    pub fn has_error_in(&self, place: u64, aspect: &Aspect) -> bool {
        self.errors().flat_map(spoilt).any(|(draw, spoilt)| draw == place && covers(spoilt, aspect))
    }

    /// The other errors become warnings. Leaving a draw out proves nothing about the mistakes in it, so those stay.
    pub fn keep_only_proved_errors(&mut self) {
        let subjects: Vec<Subject> = self.iter().flat_map(|it| it.subjects.clone()).collect();
        for finding in self.iter_mut().filter(|it| !it.is_proved) {
            if !subjects.contains(&Subject::ExtraDraw(finding.draw_place)) {
                finding.severity = Severity::Warning;
            }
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
