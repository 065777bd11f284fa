//! The forms that `wavesmith stats` gives its figures in, and the wording that they share.

pub mod dot;
pub mod html;
pub mod json;
pub mod text;

use wavesmith_program::{Input, Site};
use wavesmith_stats::{FILES, Stats};

use super::place;

fn input(input: Input) -> String {
    let axis = |it: u8| ["x", "y", "z"][usize::from(it)];
    match input {
        Input::ScratchResource => "the buffer resource of scratch memory".into(),
        Input::DispatchPointer => "the address of the dispatch packet".into(),
        Input::QueuePointer => "the address of the queue".into(),
        Input::ArgumentsPointer => "the address of the arguments".into(),
        Input::DispatchId => "the ID of the dispatch".into(),
        Input::FlatScratchInit => "the value for flat_scratch".into(),
        Input::ScratchSize => "the size of a lane's scratch memory".into(),
        Input::Arguments(offset) => format!("the arguments from byte {offset}"),
        Input::GroupId(it) => format!("the workgroup's {}", axis(it)),
        Input::GroupIdsYz => "the workgroup's y and z, in 16 bits each".into(),
        Input::WaveId => "the wave's number in its workgroup, in bits 25 to 29".into(),
        Input::GroupInfo => "facts about the workgroup".into(),
        Input::ScratchOffset => "the wave's offset in scratch memory".into(),
        Input::WorkitemId(it) => format!("the work-item's {}", axis(it)),
        Input::WorkitemIds => "the work-item's x, y and z, in 10 bits each".into(),
    }
}

/// The indices of the register files that the routine has, with their names.
fn files(stats: &Stats) -> Vec<(usize, &'static str)> {
    // Spare AGPRs that the code never uses matter only to a patch.
    let agprs = if stats.free.is_some() {
        stats.available[1]
    } else {
        stats.named[1]
    };
    let all = FILES.iter().map(|it| it.0).enumerate();
    all.filter(|&(file, _)| file != 1 || agprs != 0).collect()
}

fn between(stats: &Stats, [first, last]: [Site; 2]) -> String {
    place::between(&stats.place(first), &stats.place(last))
}
