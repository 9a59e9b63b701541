"""A billing agent for Usher, in the standard library alone. docs/agents.md explains the protocol."""
import hashlib, http.client, http.server, json, os, sys, threading, time, urllib.request

SERVER, TOKEN = os.environ.get("USHER_SERVER", "http://127.0.0.1:8080"), os.environ["USHER_TOKEN"]
AGENT = os.environ.get("AGENT_ID", "billing-001")
ECHOED = ("task_id", "parent_task_id", "required_capability", "budget_usd", "lease")

def open_account(task):
    """Put the call to your billing system here. A task can come twice, so key its effect by the onboarding's id."""
    return {"billing": {"account": "account-" + task["parent_task_id"], "name": task["state_object"]["intake"]["company"]["name"]}}

def checksum(text):
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()

def answer(text):
    task, start = json.loads(text), text.index('"state_object":') + len('"state_object":')
    end = json.JSONDecoder().raw_decode(text, start)[1]  # the checksum covers the snapshot's bytes as sent
    try:
        if checksum(text[start:end]) != task["checksum"]:
            raise ValueError("the snapshot does not match its checksum")
        result = {"outcome": "completed", "state_object": open_account(task), "confidence_score": 1}
    except Exception as error:  # Usher retries, and in the end asks a person
        result = {"outcome": "failed", "state_object": {}, "confidence_score": 0, "error": {"code": "error", "detail": repr(error)[:4000]}}
    return {**{key: task[key] for key in ECHOED}, **result, "source_agent": AGENT, "target_agent": "orchestrator",
            "checksum": checksum(json.dumps(result["state_object"])), "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}

def post(path, body=None):
    headers = {"Authorization": "Bearer " + TOKEN, "Content-Type": "application/json"}
    with urllib.request.urlopen(urllib.request.Request(SERVER + "/v1/agents" + path, json.dumps(body or {}).encode(), headers), timeout=60) as reply:
        return reply.read().decode()

class Health(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()

health = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Health)
threading.Thread(target=health.serve_forever, daemon=True).start()
life = None
while True:
    try:
        if not life:
            life = json.loads(post("", {"agent_id": AGENT, "role": "billing", "capabilities": ["open_billing_account"], "max_load": 1,
                                        "health_url": f"http://127.0.0.1:{health.server_port}/health"}))["incarnation"]
        if assignment := post(f"/{AGENT}/next?wait=20&incarnation={life}"):
            post(f"/{AGENT}/reports", answer(assignment))
    except (OSError, http.client.HTTPException) as error:
        status = getattr(error, "code", None)
        problem = error.read().decode() if status else ""
        print(error, problem, file=sys.stderr)
        if status == 401 or status == 403 and not life or '"code":"replaced"' in problem:
            sys.exit(1)
        if status == 404 or '"code":"not_registered"' in problem:  # the server has given this agent up
            life = None
        time.sleep(1)
