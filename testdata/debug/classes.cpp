// C++'s kinds of value.
#include <array>
#include <cstdio>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace geometry {

enum class Unit : unsigned char { Metre, Foot = 200 };
const int dimensions = 2;
int made = 0;

struct Named {
    virtual ~Named() = default;
    std::string name = "unnamed";
};

struct Left : virtual Named {
    int left = 10;
};

struct Right : virtual Named {
    int right = 20;
};

struct Point {
    float x, y;
};

class Shape : public Left, public Right {
  public:
    static int count;
    std::vector<Point> points{{1, 2}, {3.5F, 4}};
    Unit unit = Unit::Foot;

    float scaled(float factor) const {
        float sum = 0;
        for (const Point &point : points) sum += point.x * factor;
        return sum; // @method
    }
};

int Shape::count = 6;

template <typename T> T larger(T a, T b) {
    return a > b ? a : b; // @template
}

} // namespace geometry

static void refuse(int code) {
    throw std::runtime_error("refused " + std::to_string(code)); // @throw
}

static int look(const geometry::Shape &shape, int &total, std::string &&moved) {
    std::string empty, brief = "short", lengthy(40, 'z'), zeros("a\0b", 3);
    std::vector<int> none, numbers{4, 3, 2, 1}, many(100000, 7);
    std::vector<std::string> words{"one", "two"};
    std::vector<std::vector<double>> rows{{1.5}, {2, 3}};
    std::vector<bool> bits(70);
    std::array<short, 3> fixed{7, 8, 9};
    auto owned = std::make_unique<geometry::Point>(geometry::Point{5, 6});
    auto shared = std::make_shared<int>(11);
    bits[1] = bits[69] = true;
    std::function<int(int)> add = [&total, brief](int more) {
        return total + more + static_cast<int>(brief.size()); // @lambda
    };
    total += add(fixed[0]); // @end
    return total + static_cast<int>(shape.scaled(2)) + static_cast<int>(moved.size());
}

int main(int argc, char **) { // NOLINT: the uncaught exception is a test
    geometry::Shape shape;
    int total = 30;
    shape.name = "square";
    geometry::made += geometry::dimensions;
    total = look(shape, total, "temporary");
    total += geometry::larger(1, 2) + static_cast<int>(geometry::larger(1.5, 0.5));
    if (argc > 1) refuse(total);
    try {
        refuse(total); // @try
    } catch (const std::exception &error) {
        std::puts(error.what()); // @caught
    }
}
