//! The published study's parameters.

use crate::function::Fixed;
use crate::table::Table;

/// ρ, α and β from the job scripts of Elnabarawy, Tauritz and Wunsch (2017).
const PARAMETERS: [(&str, [f64; 3]); 3] = [
    ("iris", [0.4859630049307109, 0.9187501071383675, 0.9823371039736339]),
    ("wine", [0.3750318760302366, 0.8618979450558234, 0.9797385947505884]),
    ("glass", [0.6560523795153244, 0.9474802189242502, 0.9075508529758585]),
];

/// The study's parameters for one of its tables.
pub fn study_parameters(name: &str) -> Option<Fixed> {
    let (_, [rho, alpha, beta]) = PARAMETERS.into_iter().find(|(known, _)| *known == name)?;
    Some(Fixed { rho: Some(rho), alpha: Some(alpha), beta: Some(beta) })
}

/// The same for a built-in table. A user's own `wine.csv` has the name, but not the rows.
pub(super) fn parameters_of(table: &Table) -> Option<Fixed> {
    let builtin = Table::builtin(&table.name)?;
    study_parameters(&table.name).filter(|_| builtin.digest() == table.digest())
}
