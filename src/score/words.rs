//! Risks as a screen shows them.

use super::Flags;

/// Every text that [`risk_text`] can give: the whole percents, and then the rest. Each ends in a NUL, for C.
static TEXTS: [[u8; 11]; 104] = {
    let (mut texts, mut percent) = ([[0; 11]; 104], 0);
    while percent <= 100 {
        let digits = [b'0' + percent / 100, b'0' + percent / 10 % 10, b'0' + percent % 10, b'%'];
        let (_, shown) = digits.split_at((percent < 100) as usize + (percent < 10) as usize);
        texts[percent as usize].split_at_mut(shown.len()).0.copy_from_slice(shown);
        percent += 1;
    }
    [texts[UNDER], texts[OVER], texts[NONE]] = [*b"<1%\0\0\0\0\0\0\0\0", *b">99%\0\0\0\0\0\0\0", *b"not scored\0"];
    texts
};
const UNDER: usize = 101;
const OVER: usize = 102;
const NONE: usize = 103;

/// [`risk_text`], for C.
pub(crate) fn risk_c_text(risk: f64, is_known: bool) -> &'static std::ffi::CStr {
    let place = match risk {
        _ if !(0.0..=1.0).contains(&risk) => NONE,
        0.0 | 1.0 if is_known => 100 * risk as usize,
        ..0.01 => UNDER,
        ..=0.99 => (100.0 * risk).round() as usize,
        _ => OVER,
    };
    std::ffi::CStr::from_bytes_until_nul(&TEXTS[place]).unwrap_or_default()
}

/// A risk in whole percents, from "<1%" to ">99%": no cohort supports more digits. Only what a biopsy has settled is
/// "0%" or "100%". NaN is "not scored".
pub fn risk_text(risk: f64, is_known: bool) -> &'static str {
    risk_c_text(risk, is_known).to_str().unwrap_or_default()
}

/// Whether biopsies have settled the chance of any disease: one was positive, or every scored ROI has had one.
pub fn is_settled(risks: &[f64], flags: &[Flags]) -> bool {
    let mut scored = risks.iter().zip(flags).filter(|(risk, _)| !risk.is_nan());
    scored.clone().all(|(_, flags)| flags.contains(Flags::KNOWN))
        || scored.any(|(&risk, flags)| risk == 1.0 && flags.contains(Flags::KNOWN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_biopsy_is_certain() {
        let risks = [0.0, 0.0099, 0.01, 0.094, 0.096, 0.99, 0.9901, 1.0];
        assert_eq!(risks.map(|risk| risk_text(risk, false)), ["<1%", "<1%", "1%", "9%", "10%", "99%", ">99%", ">99%"]);
        assert_eq!([0.0, 0.001, 0.999, 1.0].map(|risk| risk_text(risk, true)), ["0%", "<1%", ">99%", "100%"]);
        assert_eq!([f64::NAN, -0.1, 1.1, f64::INFINITY].map(|risk| risk_text(risk, true)), ["not scored"; 4]);
        (1..100).for_each(|percent| assert_eq!(risk_text(f64::from(percent) / 100.0, false), format!("{percent}%")));
    }

    #[test]
    fn one_positive_biopsy_settles_a_patient_but_one_negative_does_not() {
        let flags = [Flags::KNOWN, Flags::default()];
        let settled = [[1.0, 0.5], [0.0, f64::NAN], [0.0, 0.0], [0.0, 1.0]].map(|risks| is_settled(&risks, &flags));
        assert_eq!(settled, [true, true, false, false]);
    }
}
