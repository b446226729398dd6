const PRICE = 400;

exports.priceOf = function (isMember) {
  if (isMember) {
    return PRICE - 50;
  }
  return PRICE;
};
