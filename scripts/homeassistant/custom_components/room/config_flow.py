from typing import Any

from homeassistant.config_entries import ConfigFlow, ConfigFlowResult


class RoomFlow(ConfigFlow, domain="room"):
    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        return self.async_create_entry(title="Room", data={})
