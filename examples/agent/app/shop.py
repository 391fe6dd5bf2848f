"""The shop's order system, as the agent's tools see it."""

ORDERS = {
    "1001": {"item": "desk lamp", "status": "shipped", "arrives": "Tuesday"},
    "1002": {"item": "wool blanket", "status": "processing", "arrives": "Friday"},
    "1003": {"item": "kettle", "status": "delivered"},
    "1004": {"item": "bookshelf", "status": "processing", "arrives": "Monday"},
}


def get_order(arguments: dict[str, str]) -> dict[str, str]:
    return ORDERS.get(str(arguments["order_id"]), {"error": "This order was not found."})


def cancel_order(arguments: dict[str, str]) -> dict[str, str]:
    order = get_order(arguments)
    if "error" in order:
        return order
    if order["status"] != "processing":
        return {"error": f"The order cannot be cancelled, because it is already {order['status']}."}
    return {"item": order["item"], "status": "cancelled"}
