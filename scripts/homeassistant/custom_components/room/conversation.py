from homeassistant.components import conversation
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import intent, llm
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback


async def async_setup_entry(hass: HomeAssistant, entry: ConfigEntry, add: AddConfigEntryEntitiesCallback) -> None:
    add([Script()])


class Script(conversation.ConversationEntity):
    """Does as a model is told to, through the tools that the MCP integration offers one."""

    _attr_name = "Script"
    supported_languages = ["en"]

    async def async_process(self, user_input: conversation.ConversationInput) -> conversation.ConversationResult:
        response = intent.IntentResponse(user_input.language)
        if "walk" in user_input.text.lower():
            server = self.hass.config_entries.async_entries("mcp")[0]
            tools = await llm.async_get_api(self.hass, f"mcp-{server.entry_id}", user_input.as_llm_context("room"))
            result = await tools.async_call_tool(llm.ToolInput("get_instruction", {"topic": "walking"}))
            response.async_set_speech(result["structuredContent"]["speech"])
        else:
            response.async_set_speech("I did not catch that.")
        return conversation.ConversationResult(response)
