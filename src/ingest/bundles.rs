//! Support bundles, whose names give their host and their time.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::input::Origin;
use crate::replay::Moment;
use crate::replay::time::dates_in;

pub struct Bundle {
    pub host: String,
    pub time: Option<Moment>,
}

/// The innermost bundle that a file lies in, or is.
pub fn bundle_of(origin: &Origin) -> Option<Bundle> {
    let mut names = origin.root.iter().chain(&origin.below).rev();
    let bundle = names
        .find_map(|name| sosreport(name).or_else(|| scraper(name)).or_else(|| techsupport(name)));
    bundle.filter(|bundle| !bundle.host.is_empty())
}

/// `sosreport-n2-2026-03-02-abcdefg`, perhaps with a case's number before the date.
fn sosreport(name: &str) -> Option<Bundle> {
    const CASE_DIGITS: usize = 8;
    let rest = name.strip_prefix("sosreport-")?;
    let (date, time) = dates_in(rest).last()?;
    let host = rest[..date.start].trim_end_matches('-');
    let is_case =
        |part: &str| part.len() == CASE_DIGITS && part.bytes().all(|it| it.is_ascii_digit());
    let host =
        host.rsplit_once('-').filter(|(_, last)| is_case(last)).map_or(host, |(host, _)| host);
    Some(Bundle { host: host.to_owned(), time: Some(time) })
}

/// `scraper_logs_gpu_07_2026_03_02-02_30_05_PM`. node-scraper writes `_` for each `-` of the host.
fn scraper(name: &str) -> Option<Bundle> {
    const LAYOUTS: [&str; 2] = ["%Y_%m_%d-%I_%M_%S_%p", "%Y_%m_%d-%H_%M_%S"];
    let rest = name.strip_prefix("scraper_logs_")?.split('.').next()?;
    rest.match_indices("_20").find_map(|(end, _)| {
        let stamp = &rest[end + 1..];
        let time = LAYOUTS.iter().find_map(|layout| instant(layout, stamp));
        let time =
            time.or_else(|| Some(dates_in(stamp).next().filter(|(at, _)| at.start == 0)?.1))?;
        Some(Bundle { host: rest[..end].replace('_', "-"), time: Some(time) })
    })
}

/// `n1.26-03-01-14-30-05.rocm_techsupport.log`, or the same without a time.
fn techsupport(name: &str) -> Option<Bundle> {
    const LAYOUTS: [&str; 2] = ["%y-%m-%d-%H-%M-%S", "%Y-%m-%d-%H-%M-%S"];
    let (stem, _) = name.split_once(".rocm_techsupport.")?;
    let timed = stem.rsplit_once('.').and_then(|(host, stamp)| {
        let time = LAYOUTS.iter().find_map(|layout| instant(layout, stamp));
        Some((host, Some(time.or_else(|| Some(dates_in(stamp).next()?.1))?)))
    });
    let (host, time) = timed.unwrap_or((stem, None));
    Some(Bundle { host: host.to_owned(), time })
}

fn instant(layout: &str, text: &str) -> Option<Moment> {
    let time: Timestamp = Offset::UTC.to_timestamp(DateTime::strptime(layout, text).ok()?).ok()?;
    Some(Moment { start: time, end: time })
}
