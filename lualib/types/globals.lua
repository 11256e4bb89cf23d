---@meta _

---The name that this service was launched by.
---@type string
SERVICE_NAME = ""

---The folder of this service's file, with its closing slash.
---@type string
SERVICE_PATH = ""
