//! How much differs, frame by frame, as SVG.

use crate::compare::FrameResult;

const MAX_POINTS: usize = 200;

/// The share of pixels that differ, against the frame's number. Of many frames, each point is the worst of a few.
pub fn chart(frames: &[FrameResult], (width, height): (u32, u32)) -> String {
    let groups = frames.chunks(frames.len().div_ceil(MAX_POINTS));
    let points: Vec<&FrameResult> =
        groups.filter_map(|group| group.iter().max_by_key(|it| it.differing_pixels)).collect();
    let share = |point: &FrameResult| point.differing_pixels as f64 * 100.0 / (f64::from(width) * f64::from(height));
    let most = points.iter().map(|point| share(point)).fold(0.0, f64::max);
    if frames.len() < 2 || most == 0.0 {
        return String::new();
    }
    let top = [0.01, 0.1, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0].into_iter().find(|&top| top >= most).unwrap_or(100.0);
    let (first, last) = (frames[0].frame, frames[frames.len() - 1].frame);
    let x = |frame: u32| 70.0 + f64::from(frame - first) * 700.0 / f64::from(last - first);
    let y = |share: f64| 170.0 - share * 160.0 / top;
    let mut svg = String::new();
    for share in [0.0, top / 2.0, top] {
        let y = y(share);
        svg += &format!(r#"<path d="M60 {y}H780"/><text x="54" y="{}" text-anchor="end">{share}%</text>"#, y + 4.0);
    }
    let mut ticks: Vec<u32> = (0..=5).map(|tick| first + (u64::from(last - first) * tick / 5) as u32).collect();
    ticks.dedup();
    for frame in ticks {
        svg += &format!(r#"<text x="{:.0}" y="192" text-anchor="middle">frame {frame}</text>"#, x(frame));
    }
    let line: String = points.iter().map(|point| format!("{:.1},{:.1} ", x(point.frame), y(share(point)))).collect();
    svg += &format!(r#"<polyline points="{line}"/>"#);
    for point in points {
        let FrameResult { frame, verdict, differing_pixels, largest_step } = point;
        let (class, x, y) = (verdict.word(), x(*frame), y(share(point)));
        let title = format!("frame {frame}: {differing_pixels} pixels, largest step {largest_step}");
        svg += &format!(r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="3.5"><title>{title}</title></circle>"#);
    }
    format!(r#"<h2>Pixels that differ, in each frame compared</h2><svg viewBox="0 0 810 200" role="img">{svg}</svg>"#)
}
