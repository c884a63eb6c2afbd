/* Keeps a file open until standard input closes, as a viewer or a virus scanner might. */
#include <stdio.h>

int main(int count, char **arguments) {
    if (count != 2 || !fopen(arguments[1], "rb")) return 1;
    puts("held");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    return 0;
}
