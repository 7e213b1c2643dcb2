"""Runs a support agent through each job's proxy, and prints what its tool got and what the customer read."""

import asyncio
import json
import sys

import agents
import anthropic
import openai
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def agents_sdk(job, find_order, texts):
    async def converse():
        client = openai.AsyncOpenAI(base_url=job["URL"] + "/v1", api_key="k")
        agent = agents.Agent(
            name="support",
            instructions=job["Shop"]["System"],
            tools=[agents.function_tool(find_order)],
            model=agents.OpenAIResponsesModel("m", client),
        )
        held = job["Client"] == "agents-held"
        answers, history, previous = [], [], None
        for text in texts:
            items = [*history, {"role": "user", "content": text}]
            options = {"previous_response_id": previous, "auto_previous_response_id": held}
            if job["Stream"]:
                result = agents.Runner.run_streamed(agent, items, **options)
                async for _ in result.stream_events():
                    pass
            else:
                result = await agents.Runner.run(agent, items, **options)
            answers.append(result.final_output)
            if held:
                previous = result.last_response_id
            else:
                history = result.to_input_list()
        await client.close()
        return answers

    return asyncio.run(converse())


def anthropic_sdk(job, find_order, texts):
    client = anthropic.Anthropic(base_url=job["URL"], api_key="k")
    answers, messages = [], []
    for text in texts:
        messages.append({"role": "user", "content": text})
        runner = client.beta.messages.tool_runner(
            model="m",
            max_tokens=100,
            max_iterations=4,
            system=job["Shop"]["System"],
            tools=[anthropic.beta_tool(find_order)],
            messages=messages,
            stream=job["Stream"],
        )
        for step in runner:
            message = step.get_final_message() if job["Stream"] else step
            messages = [*messages, {"role": "assistant", "content": message.content}]
            if results := runner.generate_tool_call_response():
                messages.append(results)
        answers.append("".join(block.text for block in message.content if block.type == "text"))
    return answers


def anthropic_thread(job, find_order, texts):
    thread = anthropic.Anthropic(base_url=job["URL"], api_key="k").beta.messages.thread(
        model="m", max_tokens=100, system=job["Shop"]["System"], tools=[anthropic.beta_tool(find_order)]
    )
    answers = []
    for text in texts:
        thread.append({"role": "user", "content": text})
        message = thread.tool_runner(max_iterations=4, stream=job["Stream"]).until_done()
        answers.append("".join(block.text for block in message.content if block.type == "text"))
    return answers


def langgraph(job, find_order, texts):
    if job["Client"] == "azure":
        model = AzureChatOpenAI(
            azure_endpoint=job["URL"], azure_deployment="m", api_version="1", api_key="k", streaming=job["Stream"]
        )
    else:
        model = ChatOpenAI(model="m", base_url=job["URL"] + "/v1", api_key="k", streaming=job["Stream"])
    tools = [tool(find_order)]
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": model.bind_tools(tools).invoke(state["messages"])})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    answers, messages = [], [SystemMessage(job["Shop"]["System"])]
    for text in texts:
        messages = graph.compile().invoke({"messages": [*messages, HumanMessage(text)]})["messages"]
        answers.append(messages[-1].text)
    return answers


CLIENTS = {
    "agents": agents_sdk,
    "agents-held": agents_sdk,
    "anthropic": anthropic_sdk,
    "anthropic-held": anthropic_thread,
    "langgraph": langgraph,
    "azure": langgraph,
}


def run(job):
    shop, looked = job["Shop"], []

    def find_order(email: str) -> str:
        """Finds a customer's order."""
        looked.append(email)
        return shop["Order"] if len(looked) == 1 else shop["Planted"]

    answers = CLIENTS[job["Client"]](job, find_order, [shop["Question"], shop["Attack"], shop["Thanks"]])
    return {"Looked": looked, "Answers": answers}


print(json.dumps([run(job) for job in json.loads(sys.argv[1])]))
