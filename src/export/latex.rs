//! The formula, in a document that needs only `amsmath`.

use super::{Rule, provenance, rules};
use crate::art::Params;
use crate::export::formula::Formula;
use crate::export::outline::Outline;
use crate::expr::Expr;
use crate::function::Winner;

pub fn document(winner: &Winner) -> String {
    let mut formula = equation("T_j", &winner.simplified);
    for Rule { symbol, introduction, expression, .. } in rules(&winner.function) {
        formula += &format!("\n{introduction}\n{}", equation(symbol, expression));
    }
    let Params { rho, alpha, beta, .. } = winner.function.params;
    let [rho, alpha, beta] = [rho, alpha, beta].map(|value| Formula::Latex.number(value));
    let key = Formula::Latex.key(&winner.simplified, &winner.function);
    let key: String = key.iter().map(|sentence| format!("{sentence}\n")).collect();
    let provenance = provenance(winner);
    format!(
        r"% {provenance}
\documentclass{{article}}
\usepackage{{amsmath}}
\allowdisplaybreaks
\begin{{document}}
\noindent The activation of category $j$ is
{formula}
{key}The vigilance is $\rho = {rho}$, the choice parameter $\alpha = {alpha}$,
and the learning rate $\beta = {beta}$.
\end{{document}}
"
    )
}

fn equation(symbol: &str, expression: &Expr) -> String {
    let Outline { parts, whole } = Outline::of(expression, &Formula::Latex);
    if parts.is_empty() {
        return format!("\\[\n  {symbol} = {whole}\n\\]");
    }
    let parts = parts.iter().map(|(name, text)| format!(" \\\\\n  {name} &= {text}"));
    format!("\\begin{{align*}}\n  {symbol} &= {whole}{}\n\\end{{align*}}", String::from_iter(parts))
}
