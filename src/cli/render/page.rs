//! Text for a terminal. All that goes in is escaped, so the only control codes are our own colours.

use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use super::phrases::split_command;
use crate::query::terms::text::{one_line, visible};

/// That of the terminal, if the output goes to one.
pub static WIDTH: LazyLock<usize> = LazyLock::new(|| {
    terminal_size::terminal_size_of(std::io::stdout()).map_or(100, |(width, _)| usize::from(width.0).max(50))
});
pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn blank(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// Not wrapped, so that a command can be copied.
    pub fn line(&mut self, style: Style, text: &str) {
        visible(text).split('\n').for_each(|line| self.0 += &format!("{style}{line}{style:#}\n"));
    }

    /// One line, however long, after a label that has the style.
    pub fn row(&mut self, style: Style, label: &str, text: &str) {
        self.0 += &format!("{style}{}{style:#}{}\n", visible(label), visible(text).replace('\n', " "));
    }

    /// A paragraph that hangs from a label, which has the style.
    pub fn hang(&mut self, style: Style, label: &str, text: &str) {
        let label = visible(label);
        let indent = label.chars().count();
        let options = Options::new(WIDTH.saturating_sub(indent).max(30))
            .break_words(false)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        let options = options.word_separator(WordSeparator::AsciiSpace).word_splitter(WordSplitter::NoHyphenation);
        let text = one_line(&visible(text));
        // A command at the end of a sentence gets a line of its own.
        let (prose, command) = match split_command(&text).filter(|_| indent + text.len() > *WIDTH) {
            Some((prose, command)) => (prose, Some(command)),
            None => (&*text, None),
        };
        let lines =
            textwrap::wrap(prose, options).into_iter().chain(command.map(|command| format!("  {command}").into()));
        for (at, line) in lines.enumerate() {
            self.0 +=
                &if at == 0 { format!("{style}{label}{style:#}{line}\n") } else { format!("{:indent$}{line}\n", "") };
        }
    }

    /// The text so far, but for the line ends that `blank` goes by.
    pub fn take_written(&mut self) -> String {
        let line_ends = self.0.split_off(self.0.trim_end_matches('\n').len());
        std::mem::replace(&mut self.0, line_ends)
    }

    pub fn finish(self) -> String {
        self.0
    }
}
