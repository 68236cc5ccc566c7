//! What an application can ask of an agent.

use super::requests::Subject;
use crate::{
    error::{Code, Error},
    value::Value,
};
use serde::Serialize;

/// A command, in the shape of its envelope frame.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(concrete(J = crate::typescript::Text)))]
#[cfg_attr(test, ts(rename = "AgentCommand"))]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Command<J> {
    UserMessage {
        id: J,
        #[cfg_attr(test, ts(type = "readonly ContentBlock[]"))]
        content: J,
    },
    ApproveTool {
        id: J,
        tool_call_id: J,
    },
    RejectTool {
        id: J,
        tool_call_id: J,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        reason: Option<J>,
    },
    SubmitElicitation {
        id: J,
        elicitation_id: J,
        #[cfg_attr(test, ts(type = "unknown"))]
        value: J,
    },
    Abort {
        id: J,
    },
}

impl<J: Value> Command<J> {
    pub fn id(&self) -> &J {
        match self {
            Self::UserMessage { id, .. }
            | Self::ApproveTool { id, .. }
            | Self::RejectTool { id, .. }
            | Self::SubmitElicitation { id, .. }
            | Self::Abort { id } => id,
        }
    }

    pub fn content(&self) -> Option<&J> {
        match self {
            Self::UserMessage { content, .. } => Some(content),
            _ => None,
        }
    }

    /// The approval or elicitation that this answers.
    pub fn answers(&self) -> Option<Subject<'_, J>> {
        match self {
            Self::ApproveTool { tool_call_id: key, .. }
            | Self::RejectTool { tool_call_id: key, .. } => Some(Subject::approval(key)),
            Self::SubmitElicitation { elicitation_id: key, .. } => {
                Some(Subject { key, is_approval: false })
            }
            _ => None,
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        let is_block = |block: J| {
            block.text("type").is_some_and(|kind| !kind.is("text") || block.get("text").is_string())
        };
        let message = match self {
            Self::UserMessage { content, .. }
                if content.members().next().is_none() || !content.members().all(is_block) =>
            {
                "A message is a string, or a list of blocks such as { type: 'text', text }"
            }
            Self::RejectTool { reason: Some(reason), .. } if !reason.is_string() => {
                "The reason must be a string"
            }
            _ if self.answers().is_some_and(|subject| !subject.key.is_string()) => {
                "The toolCallId or elicitationId must be a string"
            }
            _ => return Ok(()),
        };
        Err(Error::new(Code::InvalidOption, message))
    }
}

/// The content of a message that is only text.
pub fn text_content<J: Value>(text: &J) -> J {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "text")]
    struct Text<'a, J> {
        text: &'a J,
    }
    let content = J::list();
    content.push(&J::from_data(&Text { text }));
    content
}

/// A message's content as blocks. On the wire it may be a bare string.
pub fn as_blocks<J: Value>(content: J) -> J {
    if content.is_string() { text_content(&content) } else { content }
}

/// The text blocks of a message, a line apart.
pub fn text_of<J: Value>(content: &J) -> J {
    let texts = content.members().filter_map(|block| block.text("text"));
    texts
        .reduce(|all, text| all.concat(&J::string("\n")).concat(&text))
        .unwrap_or_else(|| J::string(""))
}

/// Whether a stored message is the echo of one that was sent without a tag.
pub fn is_same_content<J: Value>(sent: &J, stored: &J) -> bool {
    let first_image = |block: J| block.get("image_urls").members().next();
    sent.length() == stored.length()
        && text_of(sent).same(&text_of(stored))
        && sent.members().zip(stored.members()).all(|(sent, stored)| {
            first_image(sent).zip(first_image(stored)).is_none_or(|(a, b)| a.same(&b))
        })
}
