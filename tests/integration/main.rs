//! The one integration binary, split by topic. Each test runs the real program in a scratch folder.

mod archive;
mod brain;
mod charts;
mod engine;
mod export;
mod install;
mod library;
mod logs;
mod manual;
mod memory;
mod reference;
mod report;
mod sarif;
mod saved;
mod scratch;
mod shell;
mod sql;
mod tools;
mod written_pages;
