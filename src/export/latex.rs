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
    let names = Vec::from_iter(
        winner.function.columns.chosen.iter().map(|name| format!("\\textit{{{}}}", text(name))),
    );
    let columns = match &names[..] {
        [] => String::new(),
        names => format!("A row is made of these columns:\n{}.\n", names.join(",\n")),
    };
    let provenance = provenance(winner);
    format!(
        r"% {provenance}
\documentclass{{article}}
\usepackage{{amsmath}}
\allowdisplaybreaks
\begin{{document}}
\noindent The activation of category $j$ is
{formula}
{key}{columns}The vigilance is $\rho = {rho}$, the choice parameter $\alpha = {alpha}$,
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

/// Users' text, which stays text.
pub(super) fn text(text: &str) -> String {
    let spell = |character: char| match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        // At the start of a row, these would belong to the line break before it.
        '[' | '*' => format!("{{{character}}}"),
        ' '..='~' => character.into(),
        'À'..='ÿ' if !"ÐÞðþ".contains(character) => character.into(),
        // pdfLaTeX would stop at a letter that it has no font for.
        _ if character.is_alphanumeric() => {
            format!("\\ifdefined\\Umathcode {character}\\else(U+{:04X})\\fi{{}}", character as u32)
        }
        _ => format!("(U+{:04X})", character as u32),
    };
    text.chars().map(spell).collect::<String>().replace("--", "-{}-")
}
