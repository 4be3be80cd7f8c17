version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  # The service fixes these names, and they are part of the wire.
  except:
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
    - RPC_REQUEST_RESPONSE_UNIQUE
