// A library that is loaded late.
int plugin_calls = 100;
_Thread_local int plugin_own = 5;

int plugin_work(int amount) {
    plugin_own += amount;
    plugin_calls++;
    return amount + plugin_own; // @plugin
}
