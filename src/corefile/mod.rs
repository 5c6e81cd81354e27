//! Reads a Corefile by CoreDNS's own grammar, keeping positions, and finds what would stop CoreDNS
//! from starting.
//!
//! Start at [`Corefile::parse`]. `lexer` makes words and `parser` groups them into blocks. Then
//! `plugins` checks each plugin against its row in `syntax`, and `keys` checks the blocks' zones.

mod addresses;
mod arguments;
mod block;
mod duration;
mod fault;
mod file;
mod imports;
mod keys;
mod lexer;
mod names;
mod parser;
mod plugins;
mod special;
mod syntax;
mod unknown;
mod values;
mod zone;

pub use addresses::upstream_address;
pub use block::Block;
pub use duration::duration_seconds;
pub use fault::Fault;
pub use file::{Corefile, default_port};
pub use imports::Surroundings;
pub use lexer::Token;
