//! One precedence-climbing parser for the three notations, which may be mixed.

use std::str::FromStr;

use super::pointer::error_at;
use super::{Expr, MAX_DEPTH, MAX_NODES, Node, Role, Type, depth};
use crate::{Error, Result};

/// Bounds the recursion, and leaves room for a redundant pair of brackets around every node.
const MAX_BRACKETS: usize = 2 * MAX_DEPTH;

/// Reads a choice function.
impl FromStr for Expr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, Role::Choice)
    }
}

impl Expr {
    /// Reads an expression that may use the symbols of this role.
    pub fn parse(text: &str, role: Role) -> Result<Self> {
        let mut parser =
            Parser { text, role, rest: text.trim_start(), nodes: Vec::new(), brackets: 0 };
        let root = parser.expression(0)?;
        if !parser.rest.is_empty() {
            return Err(parser.expected("an operator (+, -, * or /) or the end"));
        }
        parser.check_type(root, Type::Scalar, None)?;
        Expr::new(parser.nodes)
    }
}

struct Parser<'a> {
    text: &'a str,
    role: Role,
    /// What is still to be read; it never starts with a space.
    rest: &'a str,
    nodes: Vec<Node>,
    brackets: usize,
}

/// A subtree that has been read.
#[derive(Clone, Copy)]
struct Operand {
    /// Where it starts in the text.
    offset: usize,
    /// Where it starts among the nodes.
    root: usize,
    depth: usize,
}

impl Parser<'_> {
    /// Reads operands joined by operators that bind more tightly than `floor`.
    fn expression(&mut self, floor: u8) -> Result<Operand> {
        let mut left = self.operand()?;
        while let Some((operator, precedence, length)) = self.peek_operator()
            && precedence > floor
        {
            self.advance(length);
            let right = self.expression(precedence)?;
            left = self.apply(operator, left.offset, &[left, right])?;
        }
        Ok(left)
    }

    fn peek_operator(&self) -> Option<(Node, u8, usize)> {
        let length = self.rest.chars().next()?.len_utf8();
        let node = Node::spelled(&self.rest[..length])?;
        let precedence = match node {
            Node::Or => 1,
            Node::And => 2,
            _ => node.precedence()?,
        };
        Some((node, precedence, length))
    }

    fn operand(&mut self) -> Result<Operand> {
        let offset = self.offset();
        if self.eat('(') {
            let inner = self.enclosed(')')?;
            Ok(Operand { offset, ..inner })
        } else if self.eat('|') {
            let inner = self.enclosed('|')?;
            self.apply(Node::Norm, offset, &[inner])
        } else if self.rest.starts_with(char::is_alphabetic) {
            self.named()
        } else {
            self.number()
        }
    }

    /// Reads an expression and the character that ends it.
    fn enclosed(&mut self, end: char) -> Result<Operand> {
        self.brackets += 1;
        if self.brackets > MAX_BRACKETS {
            return Err(self.too_deep());
        }
        let inner = self.expression(0)?;
        self.brackets -= 1;
        match end {
            _ if self.eat(end) => Ok(inner),
            ',' => Err(self.expected("`,` and a second argument")),
            _ => Err(self.expected(&format!("a closing `{end}`"))),
        }
    }

    /// Reads a terminal, a call or the name of a whole function.
    fn named(&mut self) -> Result<Operand> {
        let offset = self.offset();
        let length =
            self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let word = &self.rest[..length];
        self.advance(length);
        let node = match (word, Node::spelled(word)) {
            ("general", _) => {
                let why = "`general` has merging rules, so it cannot be part of a formula";
                return Err(error_at(self.text, offset, why));
            }
            ("weber", _) if self.role == Role::Choice => {
                return self.push(Expr::weber().nodes(), offset);
            }
            ("difference", _) if self.role == Role::Choice => {
                return self.push(Expr::difference().nodes(), offset);
            }
            (_, Some(node)) if self.role.allows(node) => node,
            _ => return Err(self.unknown_name(offset)),
        };
        if node.arguments().is_empty() {
            return self.push(&[node], offset);
        }
        if !self.eat('(') {
            return Err(self.expected(&format!("`(` after `{word}`")));
        }
        let ends: &[char] = if node.arguments().len() == 1 { &[')'] } else { &[',', ')'] };
        let mut arguments = Vec::new();
        for &end in ends {
            arguments.push(self.enclosed(end)?);
        }
        self.apply(node, offset, &arguments)
    }

    fn number(&mut self) -> Result<Operand> {
        let offset = self.offset();
        let (sign, digits) =
            self.rest.strip_prefix(['-', '−']).map_or((1.0, self.rest), |digits| (-1.0, digits));
        let parsed = fast_float2::parse_partial::<f64, _>(digits).ok();
        let is_numeral = digits.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let Some((magnitude, length)) = parsed.filter(|_| is_numeral) else {
            return Err(self.expected(if sign < 0.0 {
                "a number straight after this minus; to negate anything else, write `0 - s` or `-1 * s`"
            } else {
                "a number, a name such as `alpha`, a call such as `norm(w_j)`, `(` or `|`"
            }));
        };
        if magnitude.is_infinite() {
            return Err(self.expected("a number between -1.79e308 and 1.79e308"));
        }
        self.rest = digits[length..].trim_start();
        self.push(&[Node::Number(sign * magnitude)], offset)
    }

    fn push(&mut self, subtree: &[Node], offset: usize) -> Result<Operand> {
        let root = self.nodes.len();
        self.nodes.extend(subtree);
        self.within_limits(Operand { offset, root, depth: depth(subtree) })
    }

    /// Puts `node` in front of its arguments, which are the last subtrees read.
    fn apply(&mut self, node: Node, offset: usize, arguments: &[Operand]) -> Result<Operand> {
        let (root, mut depth) = (arguments[0].root, 0);
        for (&argument, &wanted) in arguments.iter().zip(node.arguments()) {
            self.check_type(argument, wanted, Some(node))?;
            depth = depth.max(argument.depth + 1);
        }
        self.nodes.insert(root, node);
        self.within_limits(Operand { offset, root, depth })
    }

    fn within_limits(&self, operand: Operand) -> Result<Operand> {
        if self.nodes.len() > MAX_NODES {
            return Err(self.expected(&format!("at most {MAX_NODES} nodes, which is the limit")));
        }
        if operand.depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(operand)
    }

    fn check_type(&self, operand: Operand, wanted: Type, parent: Option<Node>) -> Result<()> {
        let found = self.nodes[operand.root].result();
        if found == wanted {
            return Ok(());
        }
        let place =
            parent.map_or("as the whole function".into(), |parent| format!("for `{parent}`"));
        let remedy = match (wanted, found) {
            (Type::Scalar, Type::Vector) => "`norm(...)` makes a scalar of it",
            (Type::Scalar, _) => "`sqdist(p, q)` and `absdist(p, q)` make a scalar of two points",
            (Type::Vector, _) => "the vectors are `A`, `w_j`, `and(v, v)` and `or(v, v)`",
            (Type::Point, _) => "the points are `x` and `c_j`",
        };
        Err(error_at(
            self.text,
            operand.offset,
            &format!("expected a {wanted} {place}, found a {found}; {remedy}"),
        ))
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn eat(&mut self, character: char) -> bool {
        let is_next = self.rest.starts_with(character);
        if is_next {
            self.advance(character.len_utf8());
        }
        is_next
    }

    fn expected(&self, what: &str) -> Error {
        error_at(self.text, self.offset(), &format!("expected {what}"))
    }

    fn too_deep(&self) -> Error {
        error_at(
            self.text,
            self.offset(),
            &format!("nested too deeply; the limit is a depth of {MAX_DEPTH}"),
        )
    }

    fn unknown_name(&self, offset: usize) -> Error {
        let named = self.role.symbols().filter(|node| node.precedence().is_none());
        let names = Vec::from_iter(named.map(|node| node.to_string())).join(", ");
        let whole = if self.role == Role::Choice { "weber, difference, " } else { "" };
        error_at(self.text, offset, &format!("unknown name; expected {whole}{names}"))
    }
}
