//! Applies the Agent Server's stored events to the chat, in the order of its log.

use super::run::{Execution, Run};
use crate::{
    Millis,
    agent::{
        chat::Chat,
        command::{is_same_content, text_of},
        event::Event,
        outbox::Progress,
        requests::Subject,
        snapshot::{Item, ToolState},
        transcript::{Call, Outcome},
    },
    value::Value,
};
use serde::Serialize;

/// How long another client's message is given to start its own run.
const OTHER_CLIENT_LEAD: Millis = 3_000;

pub struct Log<J> {
    pub run: Run<J>,
    /// The last event that is neither a state update nor a hook's, which is its cause's sibling.
    trunk: J,
    /// The model's response that the last call was part of.
    response: J,
    /// The `seq` of each user message at the end of the transcript.
    trailing_messages: Vec<i64>,
    /// Whether the tools are the system prompt's, which knows more than a snapshot.
    has_tools: bool,
}

impl<J: Value> Default for Log<J> {
    fn default() -> Self {
        Self {
            run: Run::default(),
            trunk: J::undefined(),
            response: J::undefined(),
            trailing_messages: Vec::new(),
            has_tools: false,
        }
    }
}

impl<J: Value> Log<J> {
    /// The rows that lie after a draft's anchor.
    pub fn rows_after(&self, anchor: i64) -> u32 {
        self.trailing_messages.iter().filter(|seq| **seq > anchor).count() as u32
    }

    pub fn apply(&mut self, chat: &mut Chat<J>, seq: i64, id: J, event: J) {
        let kind = event.get("kind");
        if kind.is("ConversationStateUpdateEvent") {
            if event.field_is("key", "execution_status") {
                return self.run.handle_status(chat, &event, &event.get("value"));
            }
            chat.emit_unseen(Event::ServerEvent { kind, raw: event });
            return;
        }
        self.follow_branch(&id, &kind, &event);
        let source = event.get("source");
        let is_message = kind.is("MessageEvent");
        // Whatever is stored under a draft's id ends that draft.
        if !(kind.is("ActionEvent") || is_message && source.is("agent")) {
            self.run.drafts.void(chat, &id);
        }
        if is_message && source.is("user") {
            self.trailing_messages.push(seq);
            return self.user_message(chat, id, &event);
        }
        self.trailing_messages.clear();
        if kind.is("ActionEvent") {
            self.action(chat, &id, &event);
        } else if is_message && source.is("agent") {
            let message = event.get("llm_message");
            self.assistant(chat, &id, text_of(&message.get("content")), &message, &event);
        } else if is_message {
            let message = text_of(&event.get("llm_message").get("content"));
            chat.transcript.add(&Item::Status { id: &id, text: &message, raw: Some(&event) });
            chat.emit(Event::Status { message });
        } else if kind.is("ObservationEvent") {
            let observation = event.get("observation");
            // A command that fails has `is_error: false`. One that still runs has the code -1.
            let exited_well = matches!(observation.integer("exit_code"), None | Some(0 | -1));
            let ok = exited_well && observation.get("is_error").as_bool() != Some(true);
            result(chat, &event, ToolState::Done, ok, observation);
        } else if kind.is("UserRejectObservation") {
            result(chat, &event, ToolState::Rejected, false, event.get("rejection_reason"));
        } else if kind.is("AgentErrorEvent") {
            result(chat, &event, ToolState::Done, false, event.get("error"));
        } else {
            self.other(chat, kind, event);
        }
    }

    fn follow_branch(&mut self, id: &J, kind: &J, event: &J) {
        let leaf = std::mem::replace(&mut self.run.leaf, id.clone());
        let has_strayed = match event.text("parent_id") {
            Some(parent) => leaf.exists() && !parent.same(&leaf) && !parent.same(&self.trunk),
            // The socket leaves out the parent of a message that a hook has rewritten.
            None => {
                !leaf.same(&self.trunk)
                    && !matches!(self.run.status, Execution::Running | Execution::Waiting)
            }
        };
        // An event that could not be read explains an unknown parent too.
        self.run.strayed |= has_strayed && !self.run.unsure;
        if !kind.is("HookExecutionEvent") {
            self.trunk = id.clone();
        }
    }

    fn other(&mut self, chat: &mut Chat<J>, kind: J, event: J) {
        if kind.is("ConversationErrorEvent") {
            let detail = event.text("detail").filter(|detail| detail.length() > 0);
            let text = detail.or_else(|| event.text("code")).unwrap_or_else(|| J::string(""));
            self.run.show_error(chat, &event, text, true);
        } else if kind.is("InterruptEvent") {
            self.run.handle_interrupt(chat);
        } else if kind.is("SystemPromptEvent") {
            self.has_tools = true;
            chat.tools = tools(&event.get("tools"), "title");
        }
        chat.emit(Event::ServerEvent { kind, raw: event });
    }

    pub fn take_tools(&self, chat: &mut Chat<J>, snapshot: &J) {
        if !self.has_tools && chat.tools.length() == 0 {
            chat.tools = tools(&snapshot.get("value").get("agent").get("tools"), "name");
            chat.touch();
        }
    }

    fn user_message(&mut self, chat: &mut Chat<J>, id: J, event: &J) {
        if self.run.status == Execution::Failed {
            self.run.conclude(chat);
        }
        let message = event.get("llm_message");
        let content = Some(message.get("content")).filter(J::is_list).unwrap_or_else(J::list);
        let own = chat.find_entry(|entry| {
            let sent = entry.command.content().filter(|_| entry.tries > 0);
            entry.progress != Progress::Stored
                && sent.is_some_and(|sent| match message.text("name") {
                    Some(tag) => tag.same(entry.command.id()),
                    None => is_same_content(sent, &content),
                })
        });
        let own_id = own.and_then(|index| Some(chat.outbox.get(index)?.command.id().clone()));
        let id = own_id.unwrap_or(id);
        chat.transcript.add_user(&id, &content, Some(event));
        chat.emit(Event::UserMessage { id, content });
        if let Some(index) = own {
            chat.set_progress(index, Progress::Stored);
            self.run.wanted |= chat.outbox.get(index).is_some_and(|entry| !entry.aborted);
        } else if !self.run.wanted && !chat.in_history && self.run.status != Execution::Running {
            self.run.expected_until = Some(chat.now() + OTHER_CLIENT_LEAD);
        }
    }

    fn assistant(&mut self, chat: &mut Chat<J>, id: &J, text: J, source: &J, raw: &J) {
        self.run.stir(chat);
        let reasoning = source.text("reasoning_content").filter(|text| text.length() > 0);
        if text.length() == 0 && reasoning.is_none() {
            return self.run.drafts.void(chat, id);
        }
        self.run.drafts.retire(chat, id);
        chat.transcript.add(&Item::Assistant {
            id,
            text: &text,
            reasoning: reasoning.as_ref(),
            streaming: false,
            incomplete: None,
            raw: Some(raw),
        });
        chat.emit(Event::AssistantMessage { text, message_id: id.clone() });
    }

    fn action(&mut self, chat: &mut Chat<J>, id: &J, event: &J) {
        // The server asks its model only when nothing is pending, so older calls are on another branch.
        let response = event.get("llm_response_id");
        if !std::mem::replace(&mut self.response, response).same(&self.response) {
            self.run.end_calls(chat);
            chat.transcript.forget_ended_calls();
        }
        self.assistant(chat, id, text_of(&event.get("thought")), event, event);
        self.run.cleared = false;
        // The event's own id belongs to the thought.
        let id = id.concat(&J::string("/call"));
        let (action, tool_name) = (event.get("action"), event.get("tool_name"));
        if let Some(text) = action.text("message").filter(|_| tool_name.is("finish")) {
            return self.assistant(chat, &id, text, &J::undefined(), event);
        }
        let args = action.present().unwrap_or_else(|| {
            let typed = event.get("tool_call").get("arguments");
            typed.parse().unwrap_or(typed)
        });
        let tool_call_id = event.get("tool_call_id");
        let call = Call {
            tool_call_id: &tool_call_id,
            tool_name: &tool_name,
            args: &args,
            raw: Some(event),
        };
        chat.transcript.add_call(&id, &call, ToolState::Running, false);
        chat.emit(Event::ToolCall { tool_call_id, tool_name, args });
    }
}

fn result<J: Value>(chat: &mut Chat<J>, event: &J, state: ToolState, ok: bool, result: J) {
    let tool_call_id = event.get("tool_call_id");
    let outcome = Outcome { ok: Some(ok), result: &result, raw: Some(event) };
    if chat.transcript.finish_call(&tool_call_id, state, &outcome) {
        chat.requests.close(Subject::approval(&tool_call_id));
        chat.emit(Event::ToolResult { tool_call_id, ok, result });
    } else {
        chat.emit_unseen(Event::ServerEvent { kind: event.get("kind"), raw: event.clone() });
    }
}

fn tools<J: Value>(listed: &J, name_field: &'static str) -> J {
    #[derive(Serialize)]
    struct Tool<J> {
        name: J,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<J>,
    }
    let tools = J::list();
    for tool in listed.members() {
        if let Some(name) = tool.text(name_field) {
            tools.push(&J::from_data(&Tool { name, description: tool.text("description") }));
        }
    }
    tools
}
