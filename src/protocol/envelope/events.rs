//! Applies an envelope server's events to the chat.

use crate::{
    agent::{
        chat::{Chat, run_status},
        command::as_blocks,
        event::Event,
        requests::Subject,
        snapshot::{Item, RunStatus, ToolState},
        transcript::{Call, Outcome},
    },
    value::Value,
};

/// Nothing where the event has the wrong shape.
pub fn apply<J: Value>(chat: &mut Chat<J>, event: J) -> Option<()> {
    let is_reasoning = !event.field_is("type", "assistant-delta");
    if !is_reasoning || event.field_is("type", "reasoning-delta") {
        let (text, key) = (event.text("text")?, event.get("messageId"));
        let transcript = &mut chat.transcript;
        let draft = transcript.draft(&key).unwrap_or_else(|| {
            let id = transcript.next_id();
            transcript.start_draft(&key, &id, 0)
        });
        transcript.append(draft, &text, is_reasoning);
        carry_on(chat);
    } else if event.field_is("type", "approval-required") {
        let key = open_call(chat, &event, true)?;
        chat.request_input(key, event, true);
        return Some(());
    } else if event.field_is("type", "elicitation-required") {
        let key = event.text("elicitationId").unwrap_or_else(J::undefined);
        chat.request_input(key, event, false);
        return Some(());
    } else {
        apply_other(chat, &event.text("type")?, &event)?;
    }
    chat.emit(Event::Whole(event));
    Some(())
}

fn apply_other<J: Value>(chat: &mut Chat<J>, kind: &J, event: &J) -> Option<()> {
    let transcript = &mut chat.transcript;
    if kind.is("assistant-message") && !event.get("text").exists() {
        transcript.close_drafts();
    } else if kind.is("assistant-message") {
        let (text, key) = (event.text("text")?, event.get("messageId"));
        if !transcript.finish_draft(&key, &text) {
            let id = transcript.next_id();
            transcript.start_draft(&key, &id, 0);
            transcript.finish_draft(&key, &text);
        }
    } else if kind.is("assistant-reset") {
        transcript.drop_draft(&event.get("messageId"));
    } else if kind.is("user-message") {
        let content = as_blocks(event.get("content"));
        content.is_list().then_some(())?;
        let id = event.text("id").unwrap_or_else(|| transcript.next_id());
        let shown = transcript.rows.find_recent("id", &id).unwrap_or_else(J::undefined);
        if transcript.is_local(&id) || !shown.field_is("delivery", "delivered") {
            // An earlier connection may have left it as unconfirmed.
            if shown.exists() {
                transcript.rows.remove(&shown);
            }
            transcript.add_user(&id, &content, None);
        }
        chat.succeed(chat.index_of(&id));
    } else if kind.is("tool-call") {
        open_call(chat, event, false)?;
    } else if kind.is("tool-result") {
        let key = result_key(chat, event);
        if !key.exists() {
            return Some(());
        }
        if chat.transcript.open_call(&key).is_none() {
            open_call(chat, event, false)?;
        }
        let outcome =
            Outcome { ok: event.get("ok").as_bool(), result: &event.get("result"), raw: None };
        chat.transcript.finish_call(&key, ToolState::Done, &outcome);
        chat.requests.close(Subject::approval(&key));
        carry_on(chat);
    } else if kind.is("input-resolved") {
        let key = event.text("toolCallId").or_else(|| event.text("elicitationId"))?;
        let is_approval = event.get("toolCallId").is_string();
        resolve(chat, Subject { key: &key, is_approval }, event.get("approved").as_bool());
    } else if kind.is("status") {
        if let Some(text) = event.text("message") {
            let id = transcript.next_id();
            transcript.add(&Item::Status { id: &id, text: &text, raw: None });
        }
    } else if kind.is("run-started") {
        // Some servers announce a run again after each answer.
        if matches!(chat.run_status, RunStatus::AwaitingInput | RunStatus::Running) {
            transcript.pause_drafts();
        } else {
            transcript.close_drafts();
            transcript.forget_ended_calls();
        }
        chat.run_status = RunStatus::Running;
    } else if kind.is("run-finished") {
        finish_run(chat, event);
    }
    Some(())
}

/// The call that a result is for. One that names none is for the oldest call that can have run.
pub fn result_key<J: Value>(chat: &Chat<J>, result: &J) -> J {
    result.get("toolCallId").present().unwrap_or_else(|| {
        let is_answered =
            |key: &J| chat.requests.open.iter().any(|open| open.answered && open.key.same(key));
        let mut calls = chat.transcript.open_calls().map(|row| (row, row.get("toolCallId")));
        let call = calls.find(|(row, key)| row.field_is("state", "running") || is_answered(key));
        call.map_or_else(J::undefined, |(_, key)| key)
    })
}

/// A run that has all its answers goes on, whether or not the server says so.
fn carry_on<J: Value>(chat: &mut Chat<J>) {
    if chat.run_status == RunStatus::AwaitingInput && chat.requests.open.is_empty() {
        chat.run_status = RunStatus::Running;
    }
}

/// `tool-call` and `approval-required` may come in either order, or alone.
fn open_call<J: Value>(chat: &mut Chat<J>, event: &J, needs_approval: bool) -> Option<J> {
    let key = event.text("toolCallId")?;
    let transcript = &mut chat.transcript;
    let row = transcript.open_call(&key).cloned().unwrap_or_else(J::undefined);
    let id = row.text("id").unwrap_or_else(|| transcript.next_id());
    let name = event.text("toolName").or_else(|| row.text("toolName"));
    let call = Call {
        tool_call_id: &key,
        tool_name: &name.unwrap_or_else(|| J::string("")),
        args: &event.get("args").present().unwrap_or_else(|| row.get("args")),
        raw: None,
    };
    let state = if needs_approval || chat.requests.find(Subject::approval(&key), u32::MAX).is_some()
    {
        ToolState::AwaitingApproval
    } else if row.field_is("state", "rejected") {
        ToolState::Rejected
    } else {
        ToolState::Running
    };
    transcript.add_call(&id, &call, state, true);
    Some(key)
}

/// Closes a request for input that somebody has answered.
pub fn resolve<J: Value>(chat: &mut Chat<J>, subject: Subject<J>, approved: Option<bool>) {
    chat.requests.close(subject);
    let state = if approved == Some(false) { ToolState::Rejected } else { ToolState::Running };
    if subject.is_approval {
        chat.transcript.move_calls(Some(subject.key), "awaiting-approval", state);
    }
    carry_on(chat);
}

fn finish_run<J: Value>(chat: &mut Chat<J>, event: &J) {
    let transcript = &mut chat.transcript;
    chat.run_status = match run_status(&event.get("status")) {
        RunStatus::Idle => RunStatus::Completed,
        status => status,
    };
    if chat.run_status == RunStatus::AwaitingInput {
        return transcript.pause_drafts();
    }
    transcript.close_drafts();
    chat.requests.open.clear();
    transcript.move_calls(None, "awaiting-approval", ToolState::Rejected);
    transcript.move_calls(None, "running", ToolState::Done);
    if chat.run_status == RunStatus::Error {
        let text = event.text("error").or_else(|| event.get("error").text("message"));
        let text = text.unwrap_or_else(|| J::string("The run failed."));
        let id = transcript.next_id();
        transcript.add(&Item::Error { id: &id, text: &text, raw: None });
    }
}
