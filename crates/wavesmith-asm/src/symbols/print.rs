//! Printing expressions as llvm-mc does.

use wavesmith_text::ExprId;
use wavesmith_text::print::Print;

use super::expression::Node;
use super::functions::Function;
use super::operators::Binary;
use super::table::Symbols;

pub fn print_name(name: &[u8], out: &mut Vec<u8>) {
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    if !name.is_empty() && name.iter().all(plain) {
        return out.extend_from_slice(name);
    }
    out.push(b'"');
    out.extend_from_slice(name);
    out.push(b'"');
}

enum Item {
    Text(&'static str),
    /// And whether a binary operation there needs parentheses.
    Node(ExprId, bool),
}

impl Symbols {
    pub fn print_expression(&self, id: ExprId, out: &mut Vec<u8>) {
        let additive = |operator| matches!(operator, Binary::Add | Binary::Subtract);
        let mut pending = vec![Item::Node(id, false)];
        while let Some(item) = pending.pop() {
            let (node, enclose) = match item {
                Item::Text(text) => {
                    out.text(text);
                    continue;
                }
                Item::Node(id, enclose) => (self.exprs.node(id), enclose),
            };
            match node {
                Node::Constant(value) => out.decimal(value),
                Node::Symbol(symbol, specifier) => {
                    print_name(self.name(symbol), out);
                    if let Some(specifier) = specifier {
                        out.push(b'@');
                        out.text(specifier.name());
                    }
                }
                Node::Unary(operator, operand) => {
                    out.push(operator as u8);
                    pending.push(Item::Node(operand, true));
                }
                Node::Binary(operator, left, right) => {
                    if enclose {
                        out.push(b'(');
                        pending.push(Item::Text(")"));
                    }
                    pending.push(Item::Node(right, true));
                    let negative = matches!(self.exprs.node(right), Node::Constant(..0));
                    if !(negative && operator == Binary::Add) {
                        pending.push(Item::Text(operator.spelling()));
                    }
                    let chained = additive(operator)
                        && matches!(self.exprs.node(left), Node::Binary(inner, ..) if additive(inner));
                    pending.push(Item::Node(left, !chained));
                }
                Node::Call(index, start, end) => {
                    out.text(Function::numbered(index).name);
                    out.push(b'(');
                    let mut after = ")";
                    for &argument in self.exprs.arguments(start, end).iter().rev() {
                        pending.extend([Item::Text(after), Item::Node(argument, false)]);
                        after = ", ";
                    }
                }
            }
        }
    }
}
