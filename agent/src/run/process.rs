//! One process of a kernel, driven over a socket. The other end is `harness/main.c`.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, IoSlice, Read};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use nix::unistd::Pid;
use payoff_model::text::diagnostic;

use super::emulator::Emulator;
use super::launcher::Launcher;
use super::outputs::{Element, Output, Summary};

use payoff_host::command;
use payoff_host::machine::Core;
use payoff_model::failure::{Failure, FailureKind, Fault, Stage};

pub const MOST_BLOCKS: usize = 64;
/// A stretch of calls that takes this long grows no more, so that none comes near the kernel's timeout.
pub const LONG_STRETCH: Duration = Duration::from_millis(200);
const LOG_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
enum Operation {
    SetUp,
    Call,
    Time,
    SendOutputs,
    CountEvents,
    CountInstructions,
    // These three need `CHECKING_REVISION`. An older harness would take them for `Call`.
    Summarize,
    InspectRegions,
    ProtectRegion,
    // These two need `STRICT_REVISION`.
    StrictCall,
    InspectConvention,
    // These two need `NAMING_REVISION`.
    SendOutputName,
    SendWithheld,
}

const CHECKING_REVISION: u64 = 1;
const STRICT_REVISION: u64 = 2;
const NAMING_REVISION: u64 = 3;

/// How a process makes the calls that are neither timed nor counted.
#[derive(Clone, Copy)]
enum Calling {
    Plain,
    /// See `check/strict.rs`.
    Strict,
}

/// What a strict process's calls have left changed.
#[derive(Clone, Copy)]
pub struct Convention {
    /// A bit for each callee-saved register.
    pub clobbered: u64,
    /// Before the driver's set-up.
    pub first_float_mode: u64,
    pub float_mode: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Inside the calls.
    pub calls_ns: u64,
    /// With the resets between them.
    pub block_ns: u64,
    pub reset_every: u64,
}

pub struct Process<'a> {
    side: &'a Launcher<'a>,
    layout: usize,
    /// None once it has been collected.
    child: Option<Pid>,
    socket: BufReader<UnixStream>,
    log: File,
    /// The harness's, which another release of payoff may have built.
    revision: u64,
    calling: Calling,
    /// Calls asked for so far.
    pub calls: u64,
}

impl Launcher<'_> {
    fn words(&self, emulator_flags: &[String], executable: String, mode: String) -> Vec<String> {
        let mut words = self.emulator.map(Emulator::words).unwrap_or_default();
        words.extend_from_slice(emulator_flags);
        words.extend([executable, mode]);
        words.extend(self.job.params.iter().map(|(name, value)| format!("{name}={value}")));
        words
    }

    /// Starts a process and runs the driver's set-up. `seed` decides where data and stack land.
    pub fn start(&self, layout: usize, seed: u64) -> Result<Process<'_>> {
        self.start_with(&[], layout, seed)
    }

    pub fn start_with(&self, emulator_flags: &[String], layout: usize, seed: u64) -> Result<Process<'_>> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(self.timeout()))?;
        let log = command::memory_file()?;
        let words = self.words(emulator_flags, self.executables.path(layout), "--serve".into());
        let null = File::options().read(true).write(true).open("/dev/null")?;
        let streams = [OwnedFd::from(theirs).into(), null, log.try_clone()?];
        let child = self
            .mark
            .spawn(&words[0], &words, None, &streams)
            .with_context(|| format!("cannot start the {}", self.role))?;
        // Or the socket would stay open when the process dies.
        drop(streams);
        // The harness runs none of the user's code before the first request.
        self.confine(&child, LOG_BYTES * self.emulator.map_or(1, |_| 64));
        let mut process = Process {
            side: self,
            layout,
            child: Some(child),
            socket: BufReader::new(socket),
            log,
            revision: 0,
            calling: Calling::Plain,
            calls: 0,
        };
        process.revision = process.exchange(Operation::SetUp, [seed, 0, 0], Process::receive_word)?;
        Ok(process)
    }
}

impl Process<'_> {
    pub fn id(&self) -> u32 {
        self.child.map_or(0, |child| child.as_raw().cast_unsigned())
    }

    pub fn core(&self) -> Core {
        self.side.core
    }

    /// A command that makes the calls made so far, and prints the outputs.
    pub fn reproducer(&self) -> Result<String> {
        let mode = match self.calling {
            Calling::Plain => format!("--calls={}", self.calls),
            Calling::Strict => format!("--strict-calls={}", self.calls),
        };
        self.side.command_line(self.layout, |executable| self.side.words(&[], executable, mode))
    }

    /// Asks for them in stretches, since the timeout is not for all of a slow kernel's calls together.
    pub fn call(&mut self, calls: u64) -> Result<()> {
        let operation = match self.calling {
            Calling::Plain => Operation::Call,
            Calling::Strict => Operation::StrictCall,
        };
        let (goal, mut length) = (self.calls + calls, 1);
        while self.calls < goal {
            let (stretch, started) = (length.min(goal - self.calls), Instant::now());
            self.calls += stretch;
            self.ask(operation, [stretch, 0, 0], &[])?;
            if started.elapsed() < LONG_STRETCH {
                length = 2 * stretch;
            }
        }
        Ok(())
    }

    /// Times up to [`MOST_BLOCKS`] blocks of `calls` calls each.
    pub fn time(&mut self, warm_up: u64, calls: u64, blocks: usize) -> Result<Vec<Timing>> {
        self.calls += warm_up + calls * blocks as u64;
        let timings = self.send(Operation::Time, [warm_up, calls, blocks as u64], &[]).and_then(|()| {
            (0..blocks)
                .map(|_| {
                    Ok(Timing {
                        calls_ns: self.receive_word()?,
                        block_ns: self.receive_word()?,
                        reset_every: self.receive_word()?,
                    })
                })
                .collect()
        });
        timings.map_err(|error| self.explain(&error))
    }

    /// The process switches `counters` on around its calls. With `idle` it only does the switching.
    pub fn count_events(&mut self, counters: &[RawFd], calls: u64, idle: bool) -> Result<()> {
        self.calls += if idle { 0 } else { calls };
        self.ask(Operation::CountEvents, [calls, idle.into(), 0], counters)
    }

    pub fn count_instructions(&mut self, calls: u64) -> Result<()> {
        self.calls += calls;
        self.ask(Operation::CountInstructions, [calls, 0, 0], &[])
    }

    pub fn outputs(&mut self) -> Result<Vec<Output>> {
        self.exchange(Operation::SendOutputs, [0; 3], Self::receive_outputs)
    }

    /// Whether its harness has the next three operations.
    pub fn can_check(&self) -> bool {
        self.revision >= CHECKING_REVISION
    }

    /// Makes `calls` calls, and sums up each output as it is after every `spacing` of them.
    pub fn summarize(&mut self, calls: u64, spacing: u64, adds_floats: bool) -> Result<Vec<Summary>> {
        self.calls += calls;
        self.exchange(Operation::Summarize, [calls, spacing, adds_floats.into()], |process| {
            (0..process.receive_length()?)
                .map(|_| {
                    Ok(Summary {
                        digest: process.receive_word()?,
                        non_finite: process.receive_word()?,
                        magnitude: f64::from_bits(process.receive_word()?),
                        weighted: f64::from_bits(process.receive_word()?),
                    })
                })
                .collect()
        })
    }

    /// The flags of each input and output, which say where it has been written.
    pub fn inspect_regions(&mut self) -> Result<Vec<u8>> {
        self.exchange(Operation::InspectRegions, [0; 3], |process| {
            let mut flags = vec![0; process.receive_length()?];
            process.socket.read_exact(&mut flags).map(|()| flags)
        })
    }

    /// From now on, the process dies if it writes there.
    pub fn protect_region(&mut self, region: usize) -> Result<()> {
        self.ask(Operation::ProtectRegion, [region as u64, 0, 0], &[])
    }

    /// Whether its harness has the next two operations.
    pub fn can_be_strict(&self) -> bool {
        self.revision >= STRICT_REVISION
    }

    /// For a process that has made no call yet.
    pub fn strict(mut self) -> Self {
        self.calling = Calling::Strict;
        self
    }

    pub fn inspect_convention(&mut self) -> Result<Convention> {
        self.exchange(Operation::InspectConvention, [0; 3], |process| {
            Ok(Convention {
                clobbered: process.receive_word()?,
                first_float_mode: process.receive_word()?,
                float_mode: process.receive_word()?,
            })
        })
    }

    /// What the driver calls an output, if anything.
    pub fn output_name(&mut self, output: usize) -> Result<Option<String>> {
        self.text(Operation::SendOutputName, output as u64)
    }

    /// The driver's reason why its calls' cost would mislead, if it has one.
    pub fn withheld(&mut self) -> Result<Option<String>> {
        self.text(Operation::SendWithheld, 0)
    }

    fn text(&mut self, operation: Operation, argument: u64) -> Result<Option<String>> {
        if self.revision < NAMING_REVISION {
            return Ok(None);
        }
        self.exchange(operation, [argument, 0, 0], |process| {
            let mut bytes = vec![0; process.receive_length()?];
            process.socket.read_exact(&mut bytes)?;
            Ok((!bytes.is_empty()).then(|| diagnostic(&bytes)))
        })
    }

    fn receive_length(&mut self) -> io::Result<usize> {
        let length = self.receive_word()?;
        if length > self.side.memory_bytes() {
            Err(ErrorKind::InvalidData.into())
        } else {
            Ok(length as usize)
        }
    }

    fn receive_outputs(&mut self) -> io::Result<Vec<Output>> {
        // A kernel that writes out of bounds can garble the list.
        let mut room = self.side.memory_bytes();
        let mut outputs = Vec::new();
        for _ in 0..self.receive_word()? {
            let element = Element::from_code(self.receive_word()?).ok_or(ErrorKind::InvalidData)?;
            let size = self.receive_word()?.saturating_mul(element.size() as u64);
            room = room.checked_sub(size.max(1)).ok_or(ErrorKind::InvalidData)?;
            let mut bytes = vec![0; size as usize];
            self.socket.read_exact(&mut bytes)?;
            outputs.push(Output { element, bytes });
        }
        Ok(outputs)
    }

    fn exchange<T>(
        &mut self,
        operation: Operation,
        arguments: [u64; 3],
        receive: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> Result<T> {
        let answer = self.send(operation, arguments, &[]).and_then(|()| receive(self));
        answer.map_err(|error| self.explain(&error))
    }

    fn ask(&mut self, operation: Operation, arguments: [u64; 3], descriptors: &[RawFd]) -> Result<()> {
        let done = self.send(operation, arguments, descriptors).and_then(|()| self.receive_word());
        done.map(drop).map_err(|error| self.explain(&error))
    }

    fn send(
        &self,
        operation: Operation,
        [first, second, third]: [u64; 3],
        descriptors: &[RawFd],
    ) -> io::Result<()> {
        let request = [operation as u64, first, second, third].map(u64::to_le_bytes);
        let rights = [ControlMessage::ScmRights(descriptors)];
        let control = if descriptors.is_empty() { &[][..] } else { &rights };
        let body = [IoSlice::new(request.as_flattened())];
        sendmsg::<()>(self.socket.get_ref().as_raw_fd(), &body, control, MsgFlags::MSG_NOSIGNAL, None)?;
        Ok(())
    }

    fn receive_word(&mut self) -> io::Result<u64> {
        let mut word = [0; 8];
        self.socket.read_exact(&mut word)?;
        Ok(u64::from_le_bytes(word))
    }

    /// Turns a broken conversation into what became of the process.
    fn explain(&mut self, error: &io::Error) -> anyhow::Error {
        self.post_mortem(error).map_or_else(|error| error, anyhow::Error::from)
    }

    fn post_mortem(&mut self, error: &io::Error) -> Result<Failure> {
        let child = self.child.take().context("the process has already ended")?;
        let hung = matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut);
        let garbled = error.kind() == ErrorKind::InvalidData;
        if !hung && !garbled {
            // Its socket closes a moment before its status is set.
            let _ = command::exits_within(&child, Duration::from_secs(1));
        }
        let ended = command::end(&child)?;
        let log = command::read_back(&self.log)?;
        if let Some(fault) = self.side.emulator.and_then(|emulator| emulator.breakdown(self.side.role, &log))
        {
            // No `Failure`, which the checks would take for something that the kernel did.
            bail!(fault.shown_by(self.reproducer()?));
        }
        let job = self.side.job;
        let kind = if hung { FailureKind::Timeout } else { FailureKind::Crash };
        let what = if hung {
            format!("did not finish within {} s (the kernel's `timeout_seconds`)", job.timeout_seconds)
        } else if garbled {
            "overwrote the list of its outputs".to_owned()
        } else {
            self.side.describe_death(&ended, &log)
        };
        let (stage, when) = match (self.calls, self.calling) {
            (0, _) => (Stage::Setup, "in payoff_setup".to_owned()),
            (calls, Calling::Plain) => (Stage::Run, format!("by call {}", calls - 1)),
            (calls, Calling::Strict) => {
                (Stage::Run, format!("by call {}, with a pattern beside the buffers", calls - 1))
            }
        };
        let message = format!("{when}, the {} {what}\n{}", self.side.role, diagnostic(&log));
        Ok(Fault::new(kind, message.trim_end()).shown_by(self.reproducer()?).of(self.side.role, stage))
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if let Some(child) = self.child.take() {
            let _ = command::end(&child);
        }
    }
}
