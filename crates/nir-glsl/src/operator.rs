//! The operators of expressions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Plus,
    Negate,
    Not,
    Complement,
}

macro_rules! binary_operators {
    ($($variant:ident = $text:literal, $precedence:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Binary { $($variant,)* }

        impl Binary {
            pub fn from_text(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$variant),)* _ => None }
            }

            pub fn text(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// A higher one binds more tightly.
            pub fn precedence(self) -> u8 {
                match self { $(Self::$variant => $precedence,)* }
            }
        }
    };
}

binary_operators! {
    Multiply = "*", 10;
    Divide = "/", 10;
    Remainder = "%", 10;
    Add = "+", 9;
    Subtract = "-", 9;
    ShiftLeft = "<<", 8;
    ShiftRight = ">>", 8;
    Less = "<", 7;
    Greater = ">", 7;
    LessEqual = "<=", 7;
    GreaterEqual = ">=", 7;
    Equal = "==", 6;
    NotEqual = "!=", 6;
    BitAnd = "&", 5;
    BitXor = "^", 4;
    BitOr = "|", 3;
    And = "&&", 2;
    Xor = "^^", 1;
    Or = "||", 0;
}
